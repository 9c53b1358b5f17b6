#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "capture/process/address_space.h"
#include "capture/threads/counter_reader.h"

namespace rsvp {

// Follows when threads wait, where, and who wakes them. It belongs to the capture thread.
class WaitCollector {
 public:
  WaitCollector(const Process& process, bool start_at_exec, EventBuffer& outbox, AddressSpace& address_space,
                ThreadRegistry& registry);
  WaitCollector(const WaitCollector&) = delete;
  WaitCollector& operator=(const WaitCollector&) = delete;
  ~WaitCollector();

  // Call after the samplers', since they learn of new threads and code.
  void collect();
  // Passes the time between two collections, and catches the stacks of waits that would be over by then.
  // `sleep` returns false if it was cut short, which ends this too.
  void rest(Duration timeout, const std::function<bool(Duration)>& sleep);
  void note_reading(const CounterReader::Reading& reading, Timestamp now);
  // Collects the rest, and where the target failed if it has.
  void finish(const std::optional<ExitStatus>& exit);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace rsvp
