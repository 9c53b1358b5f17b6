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
  std::map<ModuleId, bool> is_unfolded;  // the others show those of their functions that lead the whole list
  std::string selected_key;  // while no function is selected: the key of the selected module or gone function
};

// Stands for a path from the selected function in one of its trees, and so outlasts the tree. 0 is none.
using PathKey = std::uint64_t;

enum class Fold : std::uint8_t { Folded, Unfolded };

struct TreeCursor {
  PathKey key = 0;
  std::size_t row = 0;  // where it stays if its path is gone
};

// A function that Enter has led away from.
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
