#include <unordered_map>

#include "capture/threads/thread_poller.h"
#include "capture/waits/switch_source.h"

namespace rsvp {
namespace {

constexpr std::size_t kFewPolledThreads = 16;
constexpr Duration kPollSweepSlice = std::chrono::microseconds(300);
constexpr Duration kLeastPollInterval = std::chrono::milliseconds(4);
// Keeps polling to 2% of a core.
constexpr int kBackOffAfterPoll = 50;

// The fallback without perf events. A change of state is dated halfway between the last two polls.
class PolledSwitches final : public SwitchSource {
 public:
  PolledSwitches(const ProcessSet& processes, const Clock& clock, const StopLog& stops)
      : clock_(clock), stops_(stops) {
    for (const auto& [pid, process] : processes.all()) add(*process, false);
  }

  void add(const Process& process, bool /*was_fork_reported*/) override {
    const Pid pid = process.pid();
    const auto poll = [this, pid](const PolledThread& polled) { consider(pid, polled); };
    const auto end = [this, pid](Tid tid) {
      pollers_.at(pid).last.erase(tid);
      report(pid, tid, Kind::Ended);
    };
    pollers_.try_emplace(pid, process, clock_, ThreadPoller::Listener{poll, poll, end});
  }

  void remove(Pid pid) override { pollers_.erase(pid); }

  Timestamp gather(std::vector<SwitchRecord>& into) override {
    const Timestamp now = clock_.now();
    if (now < next_poll_) return now;
    halfway_ = polled_at_ + (now - polled_at_) / 2;
    into_ = &into;
    const Duration before = clock_.cpu_time();
    for (auto& [pid, polled] : pollers_) polled.poller.poll(now, kPollSweepSlice);
    const Duration back_off = (clock_.cpu_time() - before) * kBackOffAfterPoll;
    polled_at_ = now;
    next_poll_ = now + std::clamp<Duration>(back_off, kLeastPollInterval, std::chrono::milliseconds(250));
    return now;
  }

  void note_active(std::span<const Tid> /*threads*/) override {}
  WaitTracing tracing() const override { return {}; }
  bool needs_quick_polls() const override { return true; }

 private:
  using Kind = SwitchRecord::Kind;

  struct PolledProcess {
    PolledProcess(const Process& process, const Clock& clock, ThreadPoller::Listener listener)
        : poller(process, clock, kFewPolledThreads, std::move(listener)) {}
    ThreadPoller poller;
    std::unordered_map<Tid, Kind> last;
  };

  void report(Pid pid, Tid tid, Kind kind) {
    into_->push_back({.time = halfway_, .tid = tid, .kind = kind, .pid = pid});
  }

  void consider(Pid pid, const PolledThread& polled) {
    Kind& last = pollers_.at(pid).last.try_emplace(polled.tid, Kind::Lost).first->second;
    if (last == Kind::Blocked && !polled.progressed) return;
    Kind kind = last_switch_of(polled.probe.place(polled.clock));
    if (kind == Kind::Blocked && stops_.has_asked_since(polled.tid, polled_at_)) {
      // Any other state than asleep means that rsvp was holding it just then.
      const ThreadState state = polled.probe.status().value_or(ThreadStatus{}).state;
      if (state != ThreadState::Sleeping && state != ThreadState::DiskWait) kind = Kind::Ran;
    }
    // The thread ran in between, so this is a new wait.
    if (kind == Kind::Blocked && last == Kind::Blocked) report(pid, polled.tid, Kind::Ran);
    if (std::exchange(last, kind) != kind || kind == Kind::Blocked) report(pid, polled.tid, kind);
  }

  const Clock& clock_;
  const StopLog& stops_;
  Timestamp polled_at_ = clock_.now();
  Timestamp halfway_;
  Timestamp next_poll_;
  std::vector<SwitchRecord>* into_ = nullptr;
  std::map<Pid, PolledProcess> pollers_;
};

}  // namespace

std::unique_ptr<SwitchSource> polled_switches(const ProcessSet& processes, const Clock& clock,
                                              const StopLog& stops) {
  return std::make_unique<PolledSwitches>(processes, clock, stops);
}

}  // namespace rsvp
