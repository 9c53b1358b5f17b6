#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/token_bucket.h"
#include "capture/waits/switch_source.h"

namespace rsvp {
namespace {

// Without a KernelTracer. This costs the target 2 to 3% of a core.
constexpr double kAffordableSwitchesPerSecond = 15'000;

// A thread that has waited this long is taken to go on waiting through a gap, until its clock says otherwise.
constexpr Duration kQuietWait = std::chrono::seconds(1);
constexpr std::size_t kMaxFoundAtOnce = 128;
// The kernel's records. They have gaps when a buffer overflows, and when perf events are turned off for a
// while because they get too many. After each gap, as at the start, this asks /proc what the threads are
// doing.
class TracedSwitches final : public SwitchSource {
 public:
  TracedSwitches(const ProcessSet& processes, const Clock& clock, std::shared_ptr<SwitchTracer> tracer,
                 bool start_at_exec)
      : processes_(processes), clock_(clock), tracer_(std::move(tracer)), gathered_until_(clock_.now()) {
    if (start_at_exec) return;
    for (const auto& [pid, process] : processes.all()) add_unknown(*process);
  }

  void add(const Process& process, bool was_fork_reported) override {
    if (was_fork_reported) return;
    tracer_->add(process);
    add_unknown(process);
  }

  Timestamp gather(std::vector<SwitchRecord>& into) override {
    const std::vector<SwitchRecord> found = is_in_gap_ ? std::vector<SwitchRecord>{} : find_unknown();
    const Timestamp until = clock_.now();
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
      threads_[record.tid] = {record.pid, record.kind};
      into.push_back(record);
    }
    lacks_stacks_ = false;
    for (const SwitchRecord& record : fresh_) follow(record, into);

    mark_active_threads_lost(until, into);
    limit_rate(until, into);
    gathered_until_ = until;
    return until;
  }

  void note_active(std::span<const Tid> threads) override {
    active_threads_.assign(threads.begin(), threads.end());
  }

  WaitTracing tracing() const override {
    return {is_complete_ ? WaitTracing::Source::Stacks : WaitTracing::Source::Switches, is_complete_,
            !switches_.is_open() || has_overflowed_ || (is_complete_ && lacks_stacks_)};
  }

  bool needs_quick_polls() const override { return !is_in_gap_ && (!is_complete_ || lacks_stacks_); }

 private:
  using Kind = SwitchRecord::Kind;

  struct Followed {
    Pid pid;
    Kind last = Kind::Lost;
    Timestamp active_at;
    bool spans_gap = false;
  };

  static SwitchRecord made_up(Timestamp time, Pid pid, Tid tid, Kind kind) {
    return {.time = time, .tid = tid, .kind = kind, .pid = pid};
  }

  void add_unknown(const Process& process) {
    for (const Tid tid : process.threads()) unknown_[tid] = process.pid();
  }

  std::vector<SwitchRecord> find_unknown() {
    std::vector<SwitchRecord> found;
    for (auto next = unknown_.begin(); next != unknown_.end() && found.size() < kMaxFoundAtOnce;) {
      const auto [tid, pid] = *next;
      const Process* process = processes_.find(pid);
      const auto probe = process != nullptr ? process->probe(tid) : nullptr;
      const auto clock = probe ? probe->clock() : std::nullopt;
      const Kind kind = clock ? last_switch_of(probe->place(*clock)) : Kind::Ended;
      const ThreadState state = clock ? probe->status().value_or(ThreadStatus{}).state : ThreadState::Ended;
      if (state == ThreadState::Ended) {
        next = unknown_.erase(next);
      } else {
        found.push_back(made_up(std::max(gathered_until_, trusted_from_), pid, tid, kind));
        found.back().state = state;
        ++next;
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
        into.push_back(made_up(gathered_until_, record.pid, record.tid, Kind::Lost));
      thread = {record.pid, record.kind, record.time};
    }
    if (record.kind == Kind::Ran && !is_complete_) switches_.spend(1);
    lacks_stacks_ = lacks_stacks_ || (record.kind == Kind::Blocked && record.lacks_stack &&
                                      record.state != ThreadState::Stopped);
    into.push_back(record);
  }

  void mark_active_threads_lost(Timestamp now, std::vector<SwitchRecord>& into) {
    for (const Tid tid : std::exchange(active_threads_, {})) {
      const auto thread = threads_.find(tid);
      if (thread == threads_.end() || !thread->second.spans_gap) continue;
      const Pid pid = thread->second.pid;
      thread->second = {pid, Kind::Lost, now};
      into.push_back(made_up(now, pid, tid, Kind::Lost));
      unknown_[tid] = pid;
    }
  }

  void begin_gap(Timestamp time, std::vector<SwitchRecord>& into) {
    if (std::exchange(is_in_gap_, true)) return;
    trusted_from_ = Timestamp::max();
    for (auto& [tid, thread] : threads_) {
      // With a tracer, no thread is polled, so none could be found to have run.
      thread.spans_gap =
          !is_complete_ && thread.last == Kind::Blocked && time - thread.active_at > kQuietWait;
      if (!thread.spans_gap && std::exchange(thread.last, Kind::Lost) != Kind::Lost)
        into.push_back(made_up(time, thread.pid, tid, Kind::Lost));
    }
  }

  void end_gap(Timestamp time, std::vector<SwitchRecord>& into) {
    is_in_gap_ = false;
    trusted_from_ = clock_.now();
    std::unordered_map<Tid, Followed> before = std::exchange(threads_, {});
    for (const auto& [pid, process] : processes_.all()) {
      for (const Tid tid : process->threads()) {
        const auto known = before.extract(tid);
        threads_[tid] = known ? known.mapped() : Followed{pid};
        if (!threads_[tid].spans_gap) unknown_[tid] = pid;
      }
    }
    for (const auto& [tid, thread] : before) {
      // A process that has only just been forked is not in the set yet.
      if (processes_.find(thread.pid) != nullptr) into.push_back(made_up(time, thread.pid, tid, Kind::Ended));
    }
  }

  void limit_rate(Timestamp now, std::vector<SwitchRecord>& into) {
    if (switches_.update(now)) tracer_->enable_switches(switches_.is_open());
    if (!switches_.is_open()) return begin_gap(now, into);
    has_overflowed_ = has_overflowed_ && is_in_gap_;
    if (is_in_gap_) end_gap(now, into);
  }

  const ProcessSet& processes_;
  const Clock& clock_;
  std::shared_ptr<SwitchTracer> tracer_;
  bool is_complete_ = tracer_->is_complete();
  TokenBucket switches_{kAffordableSwitchesPerSecond, std::chrono::seconds(1)};
  bool lacks_stacks_ = false;
  bool has_overflowed_ = false;
  bool is_in_gap_ = false;
  Timestamp gathered_until_;
  Timestamp trusted_from_;
  std::unordered_map<Tid, Followed> threads_;
  std::map<Tid, Pid> unknown_;
  std::vector<Tid> active_threads_;
  std::vector<SwitchRecord> fresh_;
};

}  // namespace

std::unique_ptr<SwitchSource> traced_switches(const ProcessSet& processes, const Clock& clock,
                                              std::shared_ptr<SwitchTracer> tracer, bool start_at_exec) {
  return std::make_unique<TracedSwitches>(processes, clock, std::move(tracer), start_at_exec);
}

}  // namespace rsvp
