#include "platform/process/namespaces.h"

#include "platform/macos/process/process_handles.h"

// There are no containers. But a mark holds only the low bits of a thread's id.
namespace rsvp {
namespace {

constexpr std::uint64_t kMarkedIdBits = 0xffffff;
constexpr std::size_t kEndedMarkedIdsKept = 4096;

}  // namespace

Pid inner_pid_of(const Process& process) {
  return process.pid();
}

std::optional<Duration> inner_clock_lead(const Process& /*process*/) {
  return Duration{};
}

Tid living_thread_of(const Process& process) {
  const std::vector<Tid> threads = process.threads();
  return threads.empty() ? Tid{} : threads.front();
}

InnerTids::InnerTids(const Process& process) : process_(process), differ_(false) {
  list_threads();
}

Tid InnerTids::outer(Tid inner, Timestamp now) {
  if (!outer_.contains(inner) && std::exchange(listed_at_, now) != now) list_threads();
  const auto known = outer_.find(inner);
  if (known != outer_.end()) return known->second;
  return differ_ ? Tid{} : inner;
}

void InnerTids::list_threads() {
  const std::vector<Tid> tids = process_.threads();
  if (outer_.size() > tids.size() + kEndedMarkedIdsKept) outer_.clear();
  for (const Tid tid : tids) {
    const auto thread = process_.handles().task.thread(tid);
    if (!thread) continue;
    outer_[Tid::at(thread->id.value & kMarkedIdBits)] = tid;
    differ_ |= thread->id.value > kMarkedIdBits;
  }
}

}  // namespace rsvp
