#include "platform/process/namespaces.h"

#include <fmt/core.h>

#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

// Numbers are reused, so even those that are known are looked up again.
constexpr Duration kInnerTidsGoStale = std::chrono::seconds(1);
constexpr std::size_t kEndedInnerTidsKept = 4096;

// None if the thread has gone, or is in rsvp's own pid namespace.
Tid inner_tid_in(const Process& process, Tid outer) {
  const std::string status =
      procfs::read(fmt::format("{}/status", outer.value), process.handles().tasks.get());
  const std::string_view numbers = procfs::field(status, "NSpid");
  const std::size_t last = numbers.rfind('\t');
  return last == std::string_view::npos ? Tid{} : Tid::at(procfs::to_number(numbers.substr(last + 1)));
}

}  // namespace

Pid inner_pid_of(const Process& process) {
  const Tid inner = inner_tid_in(process, {process.pid().value});
  return inner ? Pid{inner.value} : process.pid();
}

std::optional<Duration> inner_clock_lead(const Process& process) {
  const auto its =
      procfs::parse_monotonic_offset(procfs::read("timens_offsets", process.handles().directory.get()));
  return its ? std::optional(*its - procfs::own_monotonic_offset()) : std::nullopt;
}

Tid living_thread_of(const Process& process) {
  const std::string stat =
      procfs::read("stat", procfs::open_living_thread(process.handles().directory).get());
  return stat.empty() ? Tid{} : Tid::at(procfs::to_number(stat));
}

InnerTids::InnerTids(const Process& process)
    : process_(process), differ_(inner_tid_in(process, {process.pid().value})) {
  if (differ_) list_threads();
}

Tid InnerTids::outer(Tid inner, Timestamp now) {
  if (!differ_) return inner;
  if (now != listed_at_ && (!outer_.contains(inner) || now - listed_at_ > kInnerTidsGoStale)) {
    listed_at_ = now;
    list_threads();
  }
  const auto known = outer_.find(inner);
  return known == outer_.end() ? Tid{} : known->second;
}

void InnerTids::list_threads() {
  if (outer_.size() > inner_.size() + kEndedInnerTidsKept) outer_.clear();
  const auto earlier = std::exchange(inner_, {});
  for (const Tid outer : process_.threads()) {
    const auto known = earlier.find(outer);
    const Tid inner = known != earlier.end() ? known->second : inner_tid_in(process_, outer);
    if (!inner) continue;
    inner_[outer] = inner;
    outer_[inner] = outer;
  }
}

}  // namespace rsvp
