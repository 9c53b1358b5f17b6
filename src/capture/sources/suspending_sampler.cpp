#include "capture/sources/suspending_sampler.h"

#include <unordered_map>

#include "capture/sources/jitter.h"
#include "capture/sources/stop_pacing.h"
#include "capture/threads/thread_poller.h"
#include "platform/clock.h"

namespace rsvp {
namespace {

constexpr std::size_t kFewSampledThreads = 16;
constexpr std::size_t kMaxStackPieces = 3;
constexpr std::size_t kMaxWaitingBytes = 64U << 20U;
constexpr int kRefusalsToReport = 20;
constexpr Duration kTickSweepSlice = std::chrono::microseconds(500);
constexpr Duration kLongestSleep = std::chrono::milliseconds(50);
// Polling takes at most a tenth of a core at any rate. SampleCredit makes up for the delayed samples.
constexpr int kBackOffFactor = 9;
// With more running threads than this, the tracer keeps to a third of a core.
constexpr int kFewRequests = 4;

}  // namespace

class SuspendingSampler::Loop {
 public:
  Loop(SuspendingSampler& owner, const Process& process, const StackPlan& plan)
      : owner_(owner),
        process_(process),
        plan_(plan),
        poller_(process, clock_, kFewSampledThreads,
                {.polled = [this](const PolledThread& polled) { consider(polled); },
                 .gone = [this](Tid tid) { threads_.erase(tid); }}),
        suspender_(
            process, [this](Tid tid, const Suspender::Stop& stop) { copy(tid, stop); },
            [this](Tid tid) { hand_over(tid); }) {
    const std::scoped_lock lock(owner_.mutex_);
    owner_.suspender_ = &suspender_;
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  ~Loop() {
    const std::scoped_lock lock(owner_.mutex_);
    owner_.suspender_ = nullptr;
  }

  void run(const std::stop_token& stop) {
    Jitter jitter;
    for (Timestamp due = now_ = monotonic_now(); !stop.stop_requested();) {
      const Timestamp woke = monotonic_now();
      if (woke >= due) {
        const Duration back_off = tick(woke);
        const Duration interval = jitter.around(period_);
        due = std::max({due + interval, woke + interval / 2, woke + std::min(back_off, kLongestSleep)});
      }
      suspender_.serve_until(std::min(due, woke + kLongestSleep));
    }
  }

 private:
  using Place = ThreadProbe::Place;

  struct SampledThread {
    SampleCredit credit;
    ThreadGeneration generation;
    ThreadName name;
    bool is_io_worker = false;
    bool was_runnable = true;
    StopPacing stops;
    CheckPacing checks;
  };

  // Returns the minimum time from the start of this tick to the next.
  Duration tick(Timestamp now) {
    since_last_tick_ = now - std::exchange(now_, now);
    period_ = owner_.period_;
    poll_cost_ = requests_ = 0;
    poller_.poll(now, kTickSweepSlice);
    constexpr Duration kCostOfAPoll = std::chrono::microseconds(1);
    return std::max(kCostOfAPoll * poll_cost_ * kBackOffFactor,
                    requests_ > kFewRequests ? 3 * (monotonic_now() - now) : Duration{});
  }

  void read_status(const PolledThread& polled, SampledThread& thread) const {
    const auto status = polled.probe.status();
    if (!status) return;
    thread.generation = status->generation;
    thread.is_io_worker = status->is_io_worker;
    thread.name = {status->name, now_};
  }

  Place place_of(const PolledThread& polled, SampledThread& thread) const {
    if (!thread.checks.needs_full_check(polled.clock.queued_time))
      return polled.probe.is_runnable() ? Place::OnCpu : Place::Blocked;
    const Place place = polled.probe.place(polled.clock);
    if (place != Place::Blocked) thread.name = {polled.probe.name(), now_};
    return place;
  }

  void consider(const PolledThread& polled) {
    SampledThread& thread = threads_[polled.tid];
    ++poll_cost_;
    if (polled.progressed) thread.credit.earn(polled.used, period_);
    if (!polled.progressed && !thread.was_runnable) {
      if (thread.stops.should_examine_wait(now_)) thread.stops.note_wait(polled.probe.fragile_wait());
      return;
    }
    thread.stops.note_activity(now_, polled.used);
    if (!thread.generation) read_status(polled, thread);
    if (thread.is_io_worker) return;

    const Place place = place_of(polled, thread);
    thread.was_runnable = place != Place::Blocked;
    // A thread that only waits for a CPU would not stop until it got one, and is using no time.
    const bool is_running = place == Place::OnCpu || (place == Place::BehindCaller && polled.progressed);
    if (!is_running) {
      poll_cost_ += kPollsPerPlace;
      return;
    }
    if (!polled.progressed) {
      thread.credit.presume_running(since_last_tick_);
      thread.stops.presume_running(since_last_tick_);
    }
    if (thread.stops.may_stop(now_) && thread.credit.may_sample(period_)) request(polled, thread, place);
  }

  void request(const PolledThread& polled, SampledThread& thread, Place place) {
    ++requests_;
    owner_.stops_.note_request(polled.tid, monotonic_now());
    const Suspender::Answer answer = suspender_.request(polled.tid, place == Place::OnCpu);
    if (answer == Suspender::Answer::NotNow || answer == Suspender::Answer::Refused)
      owner_.stops_.withdraw_request(polled.tid);
    if (answer == Suspender::Answer::Asked) thread.checks.note_slow_stop();
    if (answer == Suspender::Answer::Asked || answer == Suspender::Answer::Served) refusals_ = 0;
    if (answer == Suspender::Answer::Refused && ++refusals_ == kRefusalsToReport) {
      const std::scoped_lock lock(owner_.mutex_);
      owner_.batch_.refused = true;
    }
  }

  // The thread is held during this call, so it only reads, into a buffer that is already allocated.
  void copy(Tid tid, const Suspender::Stop& stop) {
    held_at_ = monotonic_now();
    owner_.stops_.note_held(tid, held_at_);
    stop_ = stop;
    pieces_.clear();
    std::optional<std::uint64_t> stack_pointer = stop.registers[kStackPointer];
    for (std::size_t used = 0; stack_pointer && pieces_.size() < kMaxStackPieces;) {
      const Address begin{*stack_pointer};
      const StackPlan::Copy wanted = plan_.copy_from(begin);
      const std::span space(buffer_.get() + used, std::min(wanted.bytes, StackPlan::kMaxBytes - used));
      pieces_.push_back({begin, space.first(process_.read_memory(tid, begin, space))});
      used += pieces_.back().bytes.size();
      stack_pointer = wanted.link ? StackMemory({&pieces_.back(), 1}).word_at(*wanted.link) : std::nullopt;
    }
    script_ = process_.python_frames().read(process_, tid);
    copied_at_ = monotonic_now();
  }

  void hand_over(Tid tid) {
    const auto thread = threads_.find(tid);
    if (thread == threads_.end()) return;
    thread->second.stops.note_stop(held_at_, copied_at_, stop_.broke_off_transfer);
    SuspendedSample sample{held_at_,
                           tid,
                           thread->second.generation,
                           thread->second.name,
                           period_,
                           thread->second.credit.spend(period_),
                           stop_};
    sample.script = std::move(script_);
    std::size_t bytes = sizeof sample + sample.script.entries.size() * sizeof(ScriptStack::Entry);
    for (const StackPiece& piece : pieces_) {
      sample.stack.push_back({piece.begin, {piece.bytes.begin(), piece.bytes.end()}});
      bytes += piece.bytes.size();
    }

    const std::scoped_lock lock(owner_.mutex_);
    if (owner_.batch_bytes_ + bytes > kMaxWaitingBytes) {
      owner_.batch_.dropped += static_cast<std::uint64_t>(sample.count);
    } else {
      owner_.batch_bytes_ += bytes;
      owner_.batch_.samples.push_back(std::move(sample));
    }
  }

  // Checking where a thread is costs about as much as this many polls of its clock.
  static constexpr int kPollsPerPlace = 5;

  SuspendingSampler& owner_;
  const Process& process_;
  const StackPlan& plan_;
  Clock clock_;
  Timestamp now_;
  Duration since_last_tick_{};
  Duration period_{};
  int poll_cost_ = 0;
  int requests_ = 0;
  int refusals_ = 0;
  std::unordered_map<Tid, SampledThread> threads_;

  // Only the pages that a copy has reached take up memory.
  std::unique_ptr<std::byte[]> buffer_ = std::make_unique_for_overwrite<std::byte[]>(StackPlan::kMaxBytes);
  std::vector<StackPiece> pieces_;
  ScriptStack script_;
  Suspender::Stop stop_;
  Timestamp held_at_;
  Timestamp copied_at_;

  ThreadPoller poller_;
  Suspender suspender_;  // last, because its destructor still serves threads
};

SuspendingSampler::SuspendingSampler(const Process& process, const StackPlan& plan, StopLog& stops,
                                     Duration period)
    : stops_(stops), period_(period), thread_([this, &process, &plan](const std::stop_token& stop) {
        Loop(*this, process, plan).run(stop);
      }) {}

SuspendingSampler::Batch SuspendingSampler::take() {
  const std::scoped_lock lock(mutex_);
  if (suspender_ != nullptr) suspender_->break_deadlock();
  batch_bytes_ = 0;
  return std::exchange(batch_, {});
}

void SuspendingSampler::stop() {
  thread_.request_stop();
  for (std::unique_lock lock(mutex_); suspender_ != nullptr; lock.lock()) {
    suspender_->break_deadlock();
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (thread_.joinable()) thread_.join();
}

}  // namespace rsvp
