#pragma once

#include <optional>
#include <span>
#include <string>

#include "analysis/comparison/comparison.h"
#include "ui/presenter/view_state.h"

namespace rsvp::ui {

struct ProfileView;

// The id of a function's spot is the function's. That of any other row is its place.
enum ListSpot : std::uint8_t { FunctionSpot, OtherRowSpot };

struct ListRow {
  enum class Kind : std::uint8_t { Function, Gone, Module, Rule };

  Kind kind = Kind::Function;
  FunctionId function;  // of a module, its first; none for a rule, or if only the baseline has it
  Tally self;
  Tally total;
  Tally merged_in;
  BlockSums blocks;
  double share = 0;  // that the list is ordered by; for a rule, of all the rows above it
  std::optional<Change> change;
  Tally self_before;
  std::string name;         // unless it is a function
  std::string module_name;  // of one that is gone
  ModuleId module;
  std::size_t members = 0;  // of a module
  std::size_t unlisted = 0;
  std::optional<std::size_t> shared_bytes;  // longest prefix shared with a same-named function

  // Identifies a row that is not a Function across refreshes.
  std::string key() const { return name + '\n' + module_name; }
};

// Fills in the view's rows, order and matches. The selected function has a row even without samples, so that
// it stays selected while it is idle.
void list_rows(ProfileView& view, const ViewState& state);

// The top one if nothing is selected.
std::size_t selected_row(std::span<const ListRow> rows, const ViewState& state);

}  // namespace rsvp::ui
