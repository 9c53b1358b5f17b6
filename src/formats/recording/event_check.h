#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "model/events.h"

namespace rsvp::wire {

// Enforces on a recording the invariants that live capture guarantees, since analysis relies on them.
class EventCheck {
 public:
  // Throws Damage if the event uses an id that it may not, and brings figures that are out of range into
  // range. False if it is to be left out.
  bool admit(Event& event);
  FrameRules admit(FrameRules rules);
  // The locations of new rows in the table of stacks. Throws Damage.
  void admit_rows(const std::vector<LocationId>& rows);

  std::uint64_t repairs() const { return repairs_; }
  Timestamp latest() const { return latest_; }
  bool has_seen_last_catch_up() const { return has_seen_last_catch_up_; }

 private:
  class Visitor;

  bool can_afford_catching_up(Timestamp until);
  void set_inlined(LocationId id, std::uint64_t inlined);
  void check_inlined() const;

  std::vector<FunctionId> unnamed_code_;  // by module
  std::vector<bool> has_function_ = std::vector<bool>(kFirstFunction.value);
  std::size_t functions_ = 0;
  std::size_t files_ = 0;
  std::size_t locations_ = kFirstLocation.value;
  std::size_t external_processes_ = 0;
  std::size_t objects_ = 0;
  std::size_t threads_ = 0;  // one more than the highest id
  std::unordered_map<ThreadId, ProcessId> living_threads_;
  std::size_t processes_ = 1;  // one more than the highest id
  std::unordered_map<ProcessId, std::unordered_set<ThreadId>> living_processes_{{kRootProcess, {}}};
  std::uint64_t definition_bytes_ = 0;

  // A call tree has a node for each function that is inlined at each row.
  struct LocationUse {
    std::uint64_t rows = 0;
    std::uint64_t inlined = 0;
  };
  std::vector<LocationUse> uses_ = std::vector<LocationUse>(kFirstLocation.value);
  std::uint64_t rows_ = 0;
  std::uint64_t inlined_at_rows_ = 0;

  std::optional<Timestamp> start_;
  Timestamp latest_;
  bool has_seen_last_catch_up_ = false;
  std::uint64_t repairs_ = 0;

  // A CaughtUp event costs work for each thread, and for each event that is held because its time lies ahead.
  std::uint64_t credit_ = std::uint64_t{1} << 26U;
  std::uint64_t held_events_ = 0;
  std::uint64_t held_before_horizon_ = 0;
  Timestamp horizon_;
};

}  // namespace rsvp::wire
