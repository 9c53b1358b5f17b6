#include "ui/timeline_view.h"

namespace rsvp::ui {

Query query_in_range(const ViewState& state) {
  return state.query;
}

void renew_graphs(View& view) {
  view.resources = std::make_shared<const ResourceView>(make_resource_view(*view.snapshot));
  view.frames = std::make_shared<const FramesView>(make_frames_view(*view.snapshot));
}

}  // namespace rsvp::ui
