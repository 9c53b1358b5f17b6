#pragma once

#include <optional>
#include <vector>

#include "analysis/profile/outline.h"
#include "ui/functions/profile_view.h"
#include "ui/presenter/view_state.h"

namespace rsvp::ui {

// The id of each is the row's key, and its extent is 1 in the outgoing tree.
enum TreeSpot : std::uint8_t { NodeSpot, FoldSpot };

struct TreeRow : OutlineRow {
  PathKey key = 0;
  std::optional<std::size_t> parent;  // its row
  bool has_children = false;
  std::optional<Change> change;  // of its path's time; none for a row that sums up
};

struct TreeView {
  Tally whole;
  std::vector<TreeRow> rows;
};

// The selected function, with its trees. Its ids belong to the profile's snapshot.
struct DetailView {
  FunctionId function;  // none while there are no samples
  std::size_t row = 0;  // in the list
  Tally self;
  Tally total;
  Tally merged_in;
  bool callers_of_total = false;  // rather than of its own samples
  TreeView callers;               // each is empty unless it is shown
  TreeView callees;
  std::size_t cursor = 0;

  const TreeView& tree(bool outgoing) const { return outgoing ? callees : callers; }
};

DetailView make_detail_view(const ProfileView& view, const ViewState& state);

}  // namespace rsvp::ui
