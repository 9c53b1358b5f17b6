#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "platform/clock.h"
#include "platform/linux/perf/duty_cycle.h"
#include "platform/linux/perf/perf_ring.h"
#include "platform/linux/perf/tracefs.h"
#include "platform/sources/counters.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxCountedThreads = 256;

[[noreturn]] void refuse_access_to_calls() {
  throw Error(
      (geteuid() == 0 ? "tracepoints are out of reach here" : "counting all system calls takes root") +
      advice_on_rights(own_rights(), "; "));
}

class TracedCallCounter final : public SystemCallCounter {
 public:
  TracedCallCounter(const Process& process, const Budget& budget)
      : process_(process), most_threads_(std::min(kMaxCountedThreads, budget.descriptors / 16)) {
    attributes_.type = PERF_TYPE_TRACEPOINT;
    attributes_.config = Tracepoint(open_tracefs(), "raw_syscalls/sys_enter").id();
    attributes_.inherit = 1;
    if (attributes_.config == 0) refuse_access_to_calls();
    open_counters();
    read_at_ = monotonic_now();
  }

  std::optional<SystemCallCount> read(Timestamp now) override {
    const double seconds = to_seconds(now - std::exchange(read_at_, now));
    if (duty_.is_off()) {
      const auto guess = static_cast<std::uint64_t>(calls_per_second_ * seconds);
      count_ = {count_.calls + guess, count_.estimated_calls + guess};
      if (duty_.skip_reading()) resume();
      return count_;
    }

    const std::uint64_t total = std::max(counted(), last_counted_);
    const std::uint64_t fresh = total - std::exchange(last_counted_, total);
    count_.calls += fresh;
    calls_per_second_ = DutyCycle::rate_of(static_cast<double>(fresh), seconds);
    if (duty_.note_rate(calls_per_second_)) pause();
    return count_;
  }

 private:
  void open_counters() {
    // A thread created meanwhile may or may not have inherited a counter, so then it starts over.
    for (int attempt = 0; attempt < 5; ++attempt) {
      const std::vector<Tid> threads = process_.threads();
      if (threads.size() > most_threads_)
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

  std::uint64_t counted() const {
    std::uint64_t total = 0;
    for (const Descriptor& counter : counters_) total += count_of_event(counter);
    return total;
  }

  // Even a disabled counter slows each of a thread's context switches, so they are closed if they are few.
  void pause() {
    if (4 * process_.threads().size() <= most_threads_) counters_.clear();
    for (const Descriptor& counter : counters_) ioctl(counter.get(), PERF_EVENT_IOC_DISABLE, 0);
  }

  void resume() {
    if (counters_.empty()) return open_counters();
    for (const Descriptor& counter : counters_) ioctl(counter.get(), PERF_EVENT_IOC_ENABLE, 0);
  }

  const Process& process_;
  std::size_t most_threads_;
  perf_event_attr attributes_{};
  std::vector<Descriptor> counters_;
  Timestamp read_at_;
  std::uint64_t last_counted_ = 0;
  SystemCallCount count_;
  double calls_per_second_ = 0;
  DutyCycle duty_{30'000, 30};
};

}  // namespace

std::unique_ptr<SystemCallCounter> SystemCallCounter::start(const Process& process, const Budget& budget) {
  return std::make_unique<TracedCallCounter>(process, budget);
}

}  // namespace rsvp
