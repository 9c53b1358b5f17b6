#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/ids.h"

namespace rsvp::ui {

enum class Order : std::uint8_t { Own, Total, Change };

struct ListState {
  Order order = Order::Own;
  bool by_module = false;
  bool per_frame = false;
  std::map<ModuleId, bool> is_unfolded;  // the others list only their top functions overall
  std::string selected_key;              // ListRow::key() of the selected row, if that is no Function
};

// A hash of the path from the selected function to a tree node, so it survives a rebuild. 0 is none.
using PathKey = std::uint64_t;

enum class Fold : std::uint8_t { Folded, Unfolded };

struct TreeCursor {
  PathKey key = 0;
  std::size_t row = 0;  // where it stays if its path is gone
};

// A jump made with Enter, kept for going back.
struct Visit {
  FunctionId from;
  FunctionId to;
  bool outgoing = false;
  TreeCursor cursor;
};

struct TreeState {
  bool both = false;  // callers and callees; `outgoing` then says which has the cursor
  TreeCursor cursor;
  std::map<PathKey, Fold> folds;
  std::vector<Visit> trail;
};

}  // namespace rsvp::ui
