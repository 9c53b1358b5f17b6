#include "platform/system_call_counter.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "model/error.h"
#include "platform/clock.h"
#include "platform/descriptor_limit.h"
#include "platform/linux/perf_ring.h"
#include "platform/linux/tracefs.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxCountedThreads = 256;
// Counting this many a second takes about 1% of a core from the target.
constexpr double kAffordableCallsPerSecond = 30'000;
constexpr double kMaxSkippedReadings = 30;

[[noreturn]] void refuse_counting(std::string_view cause) {
  throw Error(fmt::format("only read and write calls are counted: {}", cause));
}

}  // namespace

SystemCallCounter::SystemCallCounter(const Process& process) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_TRACEPOINT;
  attributes.config = Tracepoint(open_tracefs(), "raw_syscalls/sys_enter").id();
  attributes.inherit = 1;
  const std::string_view no_access =
      geteuid() == 0 ? "tracepoints are out of reach here" : "run with sudo to count all system calls";
  if (attributes.config == 0) refuse_counting(no_access);

  // A thread born meanwhile may or may not have inherited a counter, so then it starts over.
  for (int attempt = 0; attempt < 5; ++attempt) {
    const std::vector<Tid> threads = process.threads();
    if (threads.size() > std::min(kMaxCountedThreads, descriptor_limit() / 16)) {
      refuse_counting("there are too many threads to count all system calls cheaply");
    }
    std::vector<Descriptor> counters;
    for (const Tid tid : threads) {
      Descriptor counter = open_perf_event(attributes, tid, -1);
      if (!counter && errno != ESRCH) refuse_counting(no_access);
      if (counter) counters.push_back(std::move(counter));
    }
    counters_ = std::move(counters);
    const auto was_listed = [&](Tid tid) { return std::ranges::count(threads, tid) > 0; };
    if (std::ranges::all_of(process.threads(), was_listed)) break;
  }
  read_at_ = monotonic_now();
  last_counted_ = counted();
}

SystemCallCount SystemCallCounter::read(Timestamp now) {
  const double seconds = to_seconds(now - std::exchange(read_at_, now));
  if (readings_to_skip_ > 0) {
    const auto guess = static_cast<std::uint64_t>(calls_per_second_ * seconds);
    count_ = {count_.calls + guess, count_.estimated_calls + guess};
    if (--readings_to_skip_ == 0) set_counting(true);
    return count_;
  }

  const std::uint64_t total = std::max(counted(), last_counted_);
  const std::uint64_t fresh = total - std::exchange(last_counted_, total);
  count_.calls += fresh;
  // A burst in a very short interval says little about the rate.
  calls_per_second_ = static_cast<double>(fresh) / std::max(seconds, 0.05);
  readings_to_skip_ =
      static_cast<unsigned>(std::min(kMaxSkippedReadings, calls_per_second_ / kAffordableCallsPerSecond));
  if (readings_to_skip_ > 0) set_counting(false);
  return count_;
}

std::uint64_t SystemCallCounter::counted() const {
  std::uint64_t total = 0;
  for (const Descriptor& counter : counters_) {
    if (std::uint64_t count = 0; ::read(counter.get(), &count, sizeof count) == sizeof count) total += count;
  }
  return total;
}

void SystemCallCounter::set_counting(bool on) {
  for (const Descriptor& counter : counters_)
    ioctl(counter.get(), on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

}  // namespace rsvp
