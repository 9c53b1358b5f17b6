#pragma once

#include <string>
#include <vector>

#include "analysis/profile/query.h"

namespace rsvp::ui {

struct HeapNote {
  std::string text;
  bool is_growth = false;
};

// The sentences that stand above a profile of the heap. One of a range or an episode has none.
std::vector<HeapNote> heap_notes(const Snapshot& snapshot, const Query& query);

}  // namespace rsvp::ui
