#include "analysis/history/shown_stacks.h"

namespace rsvp {

void ShownStacks::update(const StackRows& all, const Symbols& symbols) {
  while (is_needed_ && rows_.size() < all.size()) {
    const StackId id = StackId::at(rows_.size());
    StackRow row = all[id.value];
    if (row.parent) row.parent = as_parent_[row.parent.value];
    if (symbols[row.location].is_hidden) {
      as_parent_.push_back(row.parent);
      if (row.parent) row = rows_[row.parent.value];
    } else {
      as_parent_.push_back(
          first_ids_.find_or_insert(pair_key(row.parent.value, row.location.value), [id] { return id; }));
    }
    rows_.push_back(row);
  }
}

void ShownStacks::start_over() {
  rows_ = {};
  as_parent_ = {};
  first_ids_ = {};
}

void show_interpreter(Symbols& symbols, bool shows) {
  if (symbols.has_interpreter() && std::exchange(symbols.shows_interpreter, shows) != shows)
    std::swap(symbols.stacks, symbols.other_stacks);
}

}  // namespace rsvp
