#include "ui/flame_view.h"

namespace rsvp::ui {

std::shared_ptr<const FlameView> make_flame_view(const View& view) {
  return view.state.flame.is_open ? std::make_shared<const FlameView>() : nullptr;
}

}  // namespace rsvp::ui
