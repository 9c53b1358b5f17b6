#include "ui/detail_view.h"

#include <algorithm>

namespace rsvp::ui {
namespace {

constexpr double kLeastTreeShare = 0.001;

}  // namespace

DetailView make_detail_view(const ProfileView& view, const ViewState& state) {
  DetailView detail{.function = function_after(view, state.selected, 0)};
  if (!detail.function) return detail;
  const Profile& profile = view.profile;
  const auto row = std::ranges::find(profile.functions, detail.function, &FunctionTally::function);
  if (row != profile.functions.end()) {
    detail.self = row->self;
    detail.total = row->total;
  }

  if (!state.code.is_open()) {
    const CallTree tree = (state.outgoing ? outgoing_tree : incoming_tree)(profile.tree, detail.function);
    detail.tree = outline(tree, {.min_share = kLeastTreeShare, .max_rows = state.room.detail_rows});
  }

  return detail;
}

}  // namespace rsvp::ui
