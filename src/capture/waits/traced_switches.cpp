#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/token_bucket.h"
#include "capture/waits/switch_source.h"

namespace rsvp {
namespace {

// Each of these costs the target 2 to 3% of a core.
constexpr double kAffordableSwitchesPerSecond = 15'000;
constexpr double kAffordableStacksPerSecond = 4'000;
// A thread that has waited this long is taken to go on waiting through a gap, until its clock says otherwise.
constexpr Duration kQuietWait = std::chrono::seconds(1);
constexpr std::size_t kMaxFoundAtOnce = 128;
// A single refusal may be due to a brief burst of threads, or to the target's exit.
constexpr int kRefusalsToGiveUp = 2;

// The kernel's records. When they get too many, it turns off first the stacks and then all of them for a
// while. After each such gap, as at the start, it asks /proc what the threads are doing.
class TracedSwitches final : public SwitchSource {
 public:
  TracedSwitches(const Process& process, const Clock& clock, std::unique_ptr<SwitchTracer> tracer,
                 bool start_at_exec)
      : process_(process), clock_(clock), tracer_(std::move(tracer)), gathered_until_(clock_.now()) {
    if (start_at_exec) return;
    for (const Tid tid : process.threads()) unknown_.insert(tid);
  }

  Timestamp gather(std::vector<SwitchRecord>& into, const HandleStack& handle_stack) override {
    const std::vector<SwitchRecord> found = is_in_gap_ ? std::vector<SwitchRecord>{} : find_unknown();
    const Timestamp until = clock_.now();
    if (handle_stack) has_lost_stacks_ = tracer_->drain_stacks(until, handle_stack) > 0;
    fresh_.clear();
    tracer_->drain_switches(until, fresh_);
    std::erase_if(fresh_, [this](const SwitchRecord& record) {
      return record.time < trusted_from_ && record.kind != Kind::Created && record.kind != Kind::Ended;
    });

    // A state read from /proc holds only for a thread that has not switched since.
    if (!unknown_.empty()) {
      for (const SwitchRecord& record : fresh_) unknown_.erase(record.tid);
    }
    for (const SwitchRecord& record : found) {
      if (unknown_.erase(record.tid) == 0) continue;
      threads_[record.tid].last = record.kind;
      into.push_back(record);
    }
    for (const SwitchRecord& record : fresh_) follow(record, into);
    mark_active_threads_lost(until, into);
    limit_rates(until, into);
    gathered_until_ = until;
    return until;
  }

  void note_active(std::span<const Tid> threads) override {
    active_threads_.assign(threads.begin(), threads.end());
  }

  WaitTracing tracing() const override {
    return {tracer_->takes_stacks() ? WaitTracing::Source::Stacks : WaitTracing::Source::Switches,
            !tracer_->waker_refusal(),
            !switches_.is_open() || has_overflowed_ || !stacks_.is_open() || has_lost_stacks_};
  }

  bool needs_quick_polls() const override {
    return !is_in_gap_ && (!tracer_->takes_stacks() || tracing().thinned);
  }

  bool has_given_up() const override { return refusals_ >= kRefusalsToGiveUp; }

 private:
  using Kind = SwitchRecord::Kind;

  struct Followed {
    Kind last = Kind::Lost;
    Timestamp active_at;
    bool spans_gap = false;
  };

  std::vector<SwitchRecord> find_unknown() {
    std::vector<SwitchRecord> found;
    for (auto tid = unknown_.begin(); tid != unknown_.end() && found.size() < kMaxFoundAtOnce;) {
      const auto probe = process_.probe(*tid);
      const auto clock = probe->clock();
      const Kind kind = clock ? last_switch_of(probe->place(*clock)) : Kind::Ended;
      if (kind == Kind::Ended || probe->status().value_or(ThreadStatus{}).state == ThreadState::Ended) {
        tid = unknown_.erase(tid);
      } else {
        found.push_back({std::max(gathered_until_, trusted_from_), *tid++, kind});
      }
    }
    return found;
  }

  void follow(const SwitchRecord& record, std::vector<SwitchRecord>& into) {
    if (record.kind == Kind::Lost) {
      has_overflowed_ = true;
      return begin_gap(record.time, into);
    }
    if (record.kind == Kind::Ended) {
      threads_.erase(record.tid);
    } else if (record.kind != Kind::Woken) {
      Followed& thread = threads_[record.tid];
      // It can leave a CPU only if it came to one during the gap.
      if (thread.spans_gap && record.kind != Kind::Ran)
        into.push_back({gathered_until_, record.tid, Kind::Lost});
      thread = {record.kind, record.time};
    }
    if (record.kind == Kind::Ran) switches_.spend(1);
    if (record.kind == Kind::Blocked && takes_stacks_now_) stacks_.spend(1);
    into.push_back(record);
  }

  void mark_active_threads_lost(Timestamp now, std::vector<SwitchRecord>& into) {
    for (const Tid tid : std::exchange(active_threads_, {})) {
      const auto thread = threads_.find(tid);
      if (thread == threads_.end() || !thread->second.spans_gap) continue;
      thread->second = {Kind::Lost, now};
      into.push_back({now, tid, Kind::Lost});
      unknown_.insert(tid);
    }
  }

  void begin_gap(Timestamp time, std::vector<SwitchRecord>& into) {
    if (std::exchange(is_in_gap_, true)) return;
    trusted_from_ = Timestamp::max();
    for (auto& [tid, thread] : threads_) {
      thread.spans_gap = thread.last == Kind::Blocked && time - thread.active_at > kQuietWait;
      if (!thread.spans_gap && std::exchange(thread.last, Kind::Lost) != Kind::Lost)
        into.push_back({time, tid, Kind::Lost});
    }
  }

  void end_gap(Timestamp time, std::vector<SwitchRecord>& into) {
    is_in_gap_ = false;
    refusals_ = 0;
    trusted_from_ = clock_.now();
    const std::vector<Tid> listed = process_.threads();
    tracer_->set_threads(listed);
    std::unordered_map<Tid, Followed> before = std::exchange(threads_, {});
    for (const Tid tid : listed) {
      const auto known = before.extract(tid);
      threads_[tid] = known ? known.mapped() : Followed{};
      if (!threads_[tid].spans_gap) unknown_.insert(tid);
    }
    for (const auto& [tid, thread] : before) into.push_back({time, tid, Kind::Ended});
  }

  void note_refusal(Timestamp now, std::vector<SwitchRecord>& into) {
    switches_.overdraw();
    ++refusals_;
    if (!has_given_up()) return;
    for (auto& [tid, thread] : threads_) {
      if (std::exchange(thread.spans_gap, false)) into.push_back({now, tid, Kind::Lost});
    }
  }

  void limit_rates(Timestamp now, std::vector<SwitchRecord>& into) {
    if (switches_.update(now) && !tracer_->enable_switches(switches_.is_open())) note_refusal(now, into);
    // Stacks come back only once the switches have been affordable for a while.
    if (!switches_.is_open()) stacks_.spend(kAffordableStacksPerSecond);
    stacks_.update(now);
    const bool wants_stacks = tracer_->takes_stacks() && stacks_.is_open() && switches_.is_open();
    if (std::exchange(takes_stacks_now_, wants_stacks) != wants_stacks) tracer_->enable_stacks(wants_stacks);

    if (!switches_.is_open()) return begin_gap(now, into);
    has_overflowed_ = has_overflowed_ && is_in_gap_;
    if (is_in_gap_) end_gap(now, into);
  }

  const Process& process_;
  const Clock& clock_;
  std::unique_ptr<SwitchTracer> tracer_;
  TokenBucket switches_{kAffordableSwitchesPerSecond, std::chrono::seconds(1)};
  TokenBucket stacks_{kAffordableStacksPerSecond, std::chrono::seconds(1)};
  bool takes_stacks_now_ = tracer_->takes_stacks();
  bool has_lost_stacks_ = false;
  bool has_overflowed_ = false;
  bool is_in_gap_ = false;
  int refusals_ = 0;
  Timestamp gathered_until_;
  Timestamp trusted_from_;
  std::unordered_map<Tid, Followed> threads_;
  std::set<Tid> unknown_;
  std::vector<Tid> active_threads_;
  std::vector<SwitchRecord> fresh_;
};

}  // namespace

std::unique_ptr<SwitchSource> traced_switches(const Process& process, const Clock& clock,
                                              std::unique_ptr<SwitchTracer> tracer, bool start_at_exec) {
  return std::make_unique<TracedSwitches>(process, clock, std::move(tracer), start_at_exec);
}

}  // namespace rsvp
