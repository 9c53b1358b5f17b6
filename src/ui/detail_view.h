#pragma once

#include <vector>

#include "analysis/outline.h"
#include "ui/profile_view.h"
#include "ui/view_state.h"

namespace rsvp::ui {

// The selected function, with its tree or its source. Its ids belong to the profile's snapshot.
struct DetailView {
  FunctionId function;  // none while there are no samples
  Tally self;
  Tally total;
  std::vector<OutlineRow> tree;
};

DetailView make_detail_view(const ProfileView& view, const ViewState& state);

}  // namespace rsvp::ui
