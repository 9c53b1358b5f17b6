#include "platform/linux/perf/thread_filter.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

// The kernel tries them in turn, at each hit on the machine.
constexpr std::size_t kMaxFilterRanges = 8;

Tid newest_thread_on_machine() {
  return {procfs::last_tid_handed_out(procfs::open_file("/proc/loadavg")).value_or(0)};
}

}  // namespace

bool is_in_outermost_pid_namespace() {
  // The kernel gives it a fixed number.
  return procfs::read_link("/proc/self/ns/pid") == "pid:[4026531836]";
}

ThreadFilter::ThreadFilter(std::string_view field, const std::function<std::vector<Tid>()>& list_threads)
    : newest_(newest_thread_on_machine()), text_(thread_filter(field, list_threads(), newest_)) {}

bool ThreadFilter::has_wrapped() const {
  return newest_thread_on_machine() < newest_;
}

bool ThreadFilter::passes_newer_threads() const {
  return newest_thread_on_machine() != newest_;
}

std::string thread_filter(std::string_view field, std::vector<Tid> threads, Tid newest) {
  std::ranges::sort(threads);
  // The ranges are split at the widest gaps.
  std::vector<std::size_t> starts;
  const auto gap_before = [&](std::size_t i) { return threads[i].value - threads[i - 1].value; };
  for (std::size_t i = 1; i < threads.size(); ++i) {
    if (gap_before(i) > 1) starts.push_back(i);
  }
  std::ranges::sort(starts, std::greater{}, gap_before);
  starts.resize(std::min(starts.size(), kMaxFilterRanges - 1));
  if (!threads.empty()) starts.push_back(threads.size());
  std::ranges::sort(starts);

  std::string filter = fmt::format("{} > {}", field, newest.value);
  std::size_t first = 0;
  for (const std::size_t next : starts) {
    filter +=
        fmt::format(" || ({0} >= {1} && {0} <= {2})", field, threads[first].value, threads[next - 1].value);
    first = next;
  }
  return filter;
}

}  // namespace rsvp
