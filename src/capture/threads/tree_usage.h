#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "base/time.h"
#include "model/ids.h"
#include "model/process.h"

namespace rsvp {

// Works out each process's own counters, and the totals of all. A brief process can be gone before it is
// read, but the kernel adds its counters to its parent's when that waits for it. So each process contributes
//
//   its own + the greater of: what the kernel has added for its ended children
//                             what is known of those children
//
// which counts nothing twice, and misses nothing that was waited for within the tree. For I/O, Linux gives
// only the sum of the two parts, so what is unknown of a child's counts as its parent's.
class TreeUsage {
 public:
  explicit TreeUsage(bool counts_children) : counts_children_(counts_children) {}

  // What a process had used before its first reading is left out, unless it is new or the root.
  void add(ProcessId id, ProcessId parent, bool created_during_run);

  void note_reading(ProcessId id, Resources own, const Resources& ended_children);
  void note_parent(ProcessId id, ProcessId parent) { processes_.at(id).parent = parent; }
  void note_ended_thread(ProcessId id, Resources used);
  // Stands in for the CPU time after the last reading, if nothing better comes.
  void note_sample(ProcessId id, Duration weight) { processes_.at(id).sampled += weight; }
  void note_exit(ProcessId id, bool has_last_counters);

  // No figure ever goes back. Call totals() before own(), which relies on it for the ended children.
  Resources totals();
  Resources own(ProcessId id);

  // Whether the totals are more than the root's own counters.
  bool has_several() const { return has_several_; }

  // Its counters pass to its parent.
  void remove(ProcessId id);

 private:
  using Counts = std::array<std::int64_t, 14>;

  struct Entry {
    ProcessId parent;
    bool needs_baseline = false;
    bool has_exited = false;
    bool is_estimated = false;
    std::optional<Resources> last;
    Counts read{};
    Counts of_ended_threads{};
    Counts waited_for{};         // by the kernel's count
    Counts waited_for_before{};  // at the first reading
    Counts of_removed_children{};
    Counts of_exited_children{};  // that have not been removed yet
    Counts published{};
    Duration sampled{};
  };

  static Counts own_counts(const Entry& process);
  static Counts with_children(const Entry& process);
  Entry* parent_of(ProcessId id, const Entry& process);

  bool counts_children_;
  std::map<ProcessId, Entry, std::greater<>> processes_;  // children before their parents
  Counts settled_{};  // of removed processes without a parent, less what was used before the run
  Counts published_{};
  Resources form_;  // which figures there are, and the last memory in use
  bool has_several_ = false;
};

}  // namespace rsvp
