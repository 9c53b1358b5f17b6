#pragma once

#include <vector>

#include "platform/clock.h"
#include "platform/process/process.h"

namespace rsvp {

// Reads a process's mappings, which takes milliseconds if it has thousands.
class LayoutReader {
 public:
  LayoutReader(const Process& process, const Clock& clock) : process_(process), clock_(clock) {}

  // A caller that reads only when this is true spends at most 1% of a core.
  bool is_due() const { return clock_.now() >= due_at_; }
  Timestamp read_at() const { return read_at_; }
  MemoryLayout read();

 private:
  const Process& process_;
  const Clock& clock_;
  Timestamp read_at_;
  Timestamp due_at_;
};

// Whether two readings of the mappings show different code at some address.
bool has_replaced_code(const std::vector<CodeMapping>& before, const std::vector<CodeMapping>& after);

// What can be relied on for samples taken between two readings of the mappings: all that either shows, except
// where they show different code at the same address.
std::vector<CodeMapping> mappings_between(const std::vector<CodeMapping>& before,
                                          const std::vector<CodeMapping>& after);

}  // namespace rsvp
