#include "platform/macos/mach/counters.h"

#include <algorithm>

namespace rsvp::macos {

void WidenedCount::note(integer_t raw) {
  const auto now = static_cast<std::uint32_t>(raw);
  const std::uint32_t growth = now - std::exchange(last_, now);
  // No reading is billions away from the last, so that is a step back.
  total_ += growth <= INT32_MAX || total_ == 0 ? growth : now;
}

std::optional<std::uint64_t> WidenedCount::exactly() const {
  return last_ == INT32_MAX ? std::nullopt : std::optional(total_);
}

std::optional<rusage_info_v2> Counters::usage() const {
  const auto usage = usage_of(pid_);
  return exit_.owns_pid() ? usage : std::nullopt;
}

std::optional<Duration> Counters::cpu_time() const {
  const auto used = usage();
  return used ? std::optional(duration_of_ticks(used->ri_user_time + used->ri_system_time)) : std::nullopt;
}

Resources Counters::of_ended_children() const {
  const rusage_info_v2 used = usage().value_or(rusage_info_v2{});
  const Duration user = duration_of_ticks(used.ri_child_user_time);
  const Duration system = duration_of_ticks(used.ri_child_system_time);
  return {user + system, user, system};
}

std::optional<Resources> Counters::read() {
  const std::scoped_lock lock(mutex_);
  const auto events = ask<task_events_info>(task_info, task_.living_port()->get(), TASK_EVENTS_INFO);
  const auto threads = static_cast<unsigned>(task_.list_threads().size());
  const auto used = usage();
  if (!used || (!events && !(last_ && exit_.has_exited()))) return std::nullopt;
  if (events) {
    faults_.note(events->faults);
    copy_on_write_faults_.note(events->cow_faults);
    mach_calls_.note(events->syscalls_mach);
    unix_calls_.note(events->syscalls_unix);
  }

  // They come from two calls and from one task after another, yet must never go back.
  Resources now = last_.value_or(Resources{.io = IoCounters{.is_disk_only = true}});
  const auto raise = [](auto& figure, auto to) { figure = std::max<decltype(to)>(figure, to); };
  raise(now.user_time, duration_of_ticks(used->ri_user_time));
  raise(now.system_time, duration_of_ticks(used->ri_system_time));
  raise(now.page_ins, used->ri_pageins);
  raise(now.minor_faults, faults_.at_least() - std::min(faults_.at_least(), now.page_ins));
  raise(now.io->disk_read_bytes, used->ri_diskio_bytesread);
  raise(now.io->disk_written_bytes, used->ri_diskio_byteswritten);
  now.cpu_time = now.user_time + now.system_time;
  now.resident_bytes = events ? used->ri_resident_size : 0;
  now.threads = threads;
  now.copy_on_write_faults = copy_on_write_faults_.exactly();
  const auto to_mach = mach_calls_.exactly();
  const auto to_unix = unix_calls_.exactly();
  now.system_calls.reset();
  if (to_mach && to_unix) now.system_calls = {.calls = *to_mach + *to_unix, .mach_calls = to_mach};
  return last_ = now;
}

}  // namespace rsvp::macos
