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
  PolledSwitches(const Process& process, const Clock& clock, const StopLog& stops)
      : clock_(clock),
        stops_(stops),
        poller_(process, clock, kFewPolledThreads,
                {.found = [this](const PolledThread& polled) { consider(polled); },
                 .polled = [this](const PolledThread& polled) { consider(polled); },
                 .gone =
                     [this](Tid tid) {
                       last_.erase(tid);
                       into_->push_back({halfway_, tid, Kind::Ended});
                     }}) {}

  Timestamp gather(std::vector<SwitchRecord>& into, const HandleStack& /*handle_stack*/) override {
    const Timestamp now = clock_.now();
    if (now < next_poll_) return now;
    halfway_ = polled_at_ + (now - polled_at_) / 2;
    into_ = &into;
    const Duration before = clock_.cpu_time();
    poller_.poll(now, kPollSweepSlice);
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

  void consider(const PolledThread& polled) {
    Kind& last = last_.try_emplace(polled.tid, Kind::Lost).first->second;
    if (last == Kind::Blocked && !polled.progressed) return;
    Kind kind = last_switch_of(polled.probe.place(polled.clock));
    if (kind == Kind::Blocked && stops_.has_asked_since(polled.tid, polled_at_)) {
      // Any other state than asleep means that rsvp was holding it just then.
      const ThreadState state = polled.probe.status().value_or(ThreadStatus{}).state;
      if (state != ThreadState::Sleeping && state != ThreadState::DiskWait) kind = Kind::Ran;
    }
    // The thread ran in between, so this is a new wait.
    if (kind == Kind::Blocked && last == Kind::Blocked) into_->push_back({halfway_, polled.tid, Kind::Ran});
    if (std::exchange(last, kind) != kind || kind == Kind::Blocked)
      into_->push_back({halfway_, polled.tid, kind});
  }

  const Clock& clock_;
  const StopLog& stops_;
  Timestamp polled_at_ = clock_.now();
  Timestamp halfway_;
  Timestamp next_poll_;
  std::vector<SwitchRecord>* into_ = nullptr;
  std::unordered_map<Tid, Kind> last_;
  ThreadPoller poller_;
};

}  // namespace

std::unique_ptr<SwitchSource> polled_switches(const Process& process, const Clock& clock,
                                              const StopLog& stops) {
  return std::make_unique<PolledSwitches>(process, clock, stops);
}

}  // namespace rsvp
