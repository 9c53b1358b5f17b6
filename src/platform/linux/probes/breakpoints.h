#pragma once

#include <map>
#include <vector>

#include "platform/linux/perf/event_sets.h"
#include "platform/sources/call_probes.h"

namespace rsvp {

// Execute breakpoints as perf events. Each thread hands them on to the threads that it creates.
class Breakpoints {
 public:
  Breakpoints(const Process& process, const Budget& budget) : process_(process), budget_(budget) {}

  std::size_t capacity() const { return capacity_; }
  CallProbes::Outcome place(const ProbeSite& site);
  void remove(Address address) { placed_.erase(address); }
  // Those that no thread has any more.
  std::vector<Address> expired() const;

  std::vector<PerfRing*> rings() const { return rings_.all(); }

 private:
  bool open_rings();
  bool open_on(const std::vector<Tid>& threads, const ProbeSite& site, std::vector<EventSet>& event_sets);
  CallProbes::Outcome refuse(int error);

  static constexpr std::size_t kDebugRegisters = 4;

  const Process& process_;
  Budget budget_;
  std::size_t capacity_ = kDebugRegisters;
  std::size_t max_threads_ = 0;
  CpuRings rings_;
  std::map<Address, std::vector<EventSet>> placed_;
};

}  // namespace rsvp
