#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analysis/snapshot.h"

namespace rsvp {

// Which samples to look at, and how. The default is all of them, as they are.
struct Query {
  std::optional<Timestamp> after;     // only samples later than this
  std::optional<std::size_t> newest;  // only so many of the newest: the rolling window
  std::vector<std::string> threads;   // names or tids; empty for all

  // Functions whose time goes to their callers, as if inlined. A root stays.
  std::vector<FunctionId> merged;
  std::vector<std::string> merged_names;  // short or full

  bool operator==(const Query&) const = default;
};

bool matches(const Thread& thread, const std::string& name_or_tid);
bool matches(const Function& function, const std::string& name);

}  // namespace rsvp
