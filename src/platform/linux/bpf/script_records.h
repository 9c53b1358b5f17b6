#pragma once

#include <map>
#include <optional>
#include <span>

#include "model/ids.h"
#include "platform/python/walk_state.h"
#include "platform/sources/script_stack.h"

namespace rsvp {

// Keeps the records of program/python.h until that of their native stack comes. Those of other CPUs may come
// between them.
class ScriptRecords {
 public:
  // False for a record of another kind.
  bool add(std::span<const std::byte> record);
  // By the time and thread in the header. Empty if there is none.
  ScriptStack take(std::uint64_t time, Tid thread);
  // Call after each reading of the ring. It drops those that the one before has left over.
  void forget_old() { older_ = std::exchange(newer_, {}); }

 private:
  using Stacks = std::map<std::pair<std::uint64_t, Tid>, ScriptStack>;

  Stacks newer_;
  Stacks older_;
};

// Tells the programs that have this map of Pythons about a process.
void set_python_in_map(int map, Pid pid, const std::optional<PythonRuntime>& runtime,
                       bool keeps_known = false);

}  // namespace rsvp
