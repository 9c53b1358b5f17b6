#include "platform/sources/system_call_counter.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "platform/clock.h"
#include "platform/descriptor_limit.h"
#include "platform/linux/perf/perf_ring.h"
#include "platform/linux/perf/tracefs.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxCountedThreads = 256;
// Counting this many a second takes about 1% of a core from the target.
constexpr double kAffordableCallsPerSecond = 30'000;
constexpr double kMaxSkippedReadings = 30;

[[noreturn]] void refuse_access_to_calls() {
  throw Error(geteuid() == 0 ? "tracepoints are out of reach here"
                             : "run with sudo to count all system calls");
}

std::size_t most_counted_threads() {
  return std::min(kMaxCountedThreads, descriptor_limit() / 16);
}

}  // namespace

class SystemCallCounter::Source {
 public:
  explicit Source(const Process& process);
  SystemCallCount read(Timestamp now);

 private:
  std::uint64_t counted() const;
  void open_counters();
  void rest();
  void resume();

  const Process& process_;
  perf_event_attr attributes_{};
  std::vector<Descriptor> counters_;
  Timestamp read_at_;
  std::uint64_t last_counted_ = 0;
  SystemCallCount count_;
  double calls_per_second_ = 0;
  unsigned readings_to_skip_ = 0;
};

SystemCallCounter::Source::Source(const Process& process) : process_(process) {
  attributes_.type = PERF_TYPE_TRACEPOINT;
  attributes_.config = Tracepoint(open_tracefs(), "raw_syscalls/sys_enter").id();
  attributes_.inherit = 1;
  if (attributes_.config == 0) refuse_access_to_calls();
  open_counters();
  read_at_ = monotonic_now();
}

void SystemCallCounter::Source::open_counters() {
  // A thread born meanwhile may or may not have inherited a counter, so then it starts over.
  for (int attempt = 0; attempt < 5; ++attempt) {
    const std::vector<Tid> threads = process_.threads();
    if (threads.size() > most_counted_threads())
      throw Error("there are too many threads to count all system calls cheaply");
    std::vector<Descriptor> counters;
    for (const Tid tid : threads) {
      Descriptor counter = open_perf_event(attributes_, tid, -1);
      if (!counter && errno != ESRCH) refuse_access_to_calls();
      if (counter) counters.push_back(std::move(counter));
    }
    counters_ = std::move(counters);
    const auto was_listed = [&](Tid tid) { return std::ranges::count(threads, tid) > 0; };
    if (std::ranges::all_of(process_.threads(), was_listed)) break;
  }
  last_counted_ = counted();
}

SystemCallCount SystemCallCounter::Source::read(Timestamp now) {
  const double seconds = to_seconds(now - std::exchange(read_at_, now));
  if (readings_to_skip_ > 0) {
    const auto guess = static_cast<std::uint64_t>(calls_per_second_ * seconds);
    count_ = {count_.calls + guess, count_.estimated_calls + guess};
    if (--readings_to_skip_ == 0) resume();
    return count_;
  }

  const std::uint64_t total = std::max(counted(), last_counted_);
  const std::uint64_t fresh = total - std::exchange(last_counted_, total);
  count_.calls += fresh;
  // A burst in a very short interval says little about the rate.
  calls_per_second_ = static_cast<double>(fresh) / std::max(seconds, 0.05);
  readings_to_skip_ =
      static_cast<unsigned>(std::min(kMaxSkippedReadings, calls_per_second_ / kAffordableCallsPerSecond));
  if (readings_to_skip_ > 0) rest();
  return count_;
}

std::uint64_t SystemCallCounter::Source::counted() const {
  std::uint64_t total = 0;
  for (const Descriptor& counter : counters_) {
    if (std::uint64_t count = 0; ::read(counter.get(), &count, sizeof count) == sizeof count) total += count;
  }
  return total;
}

// Even a disabled counter makes each of a thread's switches dearer, so they are closed if they are few.
void SystemCallCounter::Source::rest() {
  if (4 * process_.threads().size() <= most_counted_threads()) counters_.clear();
  for (const Descriptor& counter : counters_) ioctl(counter.get(), PERF_EVENT_IOC_DISABLE, 0);
}

void SystemCallCounter::Source::resume() {
  if (counters_.empty()) return open_counters();
  for (const Descriptor& counter : counters_) ioctl(counter.get(), PERF_EVENT_IOC_ENABLE, 0);
}

SystemCallCounter::SystemCallCounter(const Process& process) : source_(std::make_unique<Source>(process)) {}

SystemCallCounter::~SystemCallCounter() = default;

std::optional<SystemCallCount> SystemCallCounter::read(Timestamp now) {
  return source_->read(now);
}

}  // namespace rsvp
