#include "capture/waits/wait_collector.h"

#include <unistd.h>

#include "base/error.h"
#include "capture/waits/blocked_stacks.h"
#include "capture/waits/external_processes.h"
#include "capture/waits/failure_collector.h"
#include "capture/waits/own_stops.h"
#include "capture/waits/switch_normalizer.h"
#include "capture/waits/switch_source.h"
#include "capture/waits/wait_kinds.h"
#include "model/warn.h"
#include "platform/clock.h"
#include "platform/sources/suspender.h"

namespace rsvp {
namespace {

// Short enough for a wait of 10 ms to be caught.
constexpr Duration kQuickPollInterval = std::chrono::microseconds(8'600);
// A target that has not switched for this long is left to the collections.
constexpr Duration kIdleWithoutQuickPolls = std::chrono::seconds(1);
// Longer than the watch between two gaps, so that the notice does not flicker.
constexpr Duration kThinnedNoticeLife = std::chrono::milliseconds(700);
// Longer than from a request to stop to the collection that meets it.
constexpr Duration kStopLogLife = std::chrono::milliseconds(250);

}  // namespace

class WaitCollector::Parts {
 public:
  Parts(const Process& process, bool start_at_exec, EventBuffer& outbox, AddressSpace& address_space,
        ThreadRegistry& registry)
      : process_(process),
        outbox_(outbox),
        address_space_(address_space),
        registry_(registry),
        source_(open_source(start_at_exec)),
        failures_(process, start_at_exec, outbox, address_space, registry) {
    publish(monotonic_now());
  }

  void collect() {
    advance();
    if (stacks_.look(monotonic_now())) advance();
    failures_.quick_poll(monotonic_now());
    if (source_->has_given_up())
      source_ = poll_because(
          "the target has come to have too many threads for the file descriptors that are left: raise ulimit "
          "-n");
    publish(monotonic_now());
  }

  bool needs_quick_polls(Timestamp now) const {
    return source_->needs_quick_polls() && now - switched_at_ < kIdleWithoutQuickPolls;
  }

  // What it finds is kept until the samplers have caught up.
  void quick_poll() {
    const Timestamp now = gather({});
    stacks_.look(now);
    failures_.quick_poll(now);
  }

  void note_reading(const CounterReader::Reading& reading, Timestamp now) {
    source_->note_active(reading.active);
    if (reading.resources) failures_.note_resources(*reading.resources, now);
    if (has_checked_access_ || !stacks_.has_only_failed() ||
        source_->tracing().source == WaitTracing::Source::Stacks)
      return;
    has_checked_access_ = true;
    if (const auto refusal = suspension_refusal(process_))
      outbox_.add(warning("waits_lack_stacks", *refusal));
  }

  void finish(const std::optional<ExitStatus>& exit) {
    collect();
    if (exit) failures_.note_exit(*exit);
  }

 private:
  using Kind = SwitchRecord::Kind;

  struct ObservedWait {
    Timestamp time;
    Tid tid;
    WaitSeen wait;
    std::optional<Registers> retry_from;  // if another look could tell more
    bool needs_more = false;
  };

  std::unique_ptr<SwitchSource> open_source(bool start_at_exec) {
    try {
      auto tracer = SwitchTracer::start(process_, start_at_exec);
      if (const auto refusal = tracer->waker_refusal()) outbox_.add(warning("wakers_unknown", *refusal));
      tracer_ = tracer.get();
      return traced_switches(process_, std::move(tracer), start_at_exec);
    } catch (const Error& error) {
      return poll_because(error.what());
    }
  }

  std::unique_ptr<SwitchSource> poll_because(std::string_view cause) {
    outbox_.add(warning("waits_polled", cause));
    tracer_ = nullptr;
    return polled_switches(process_, registry_.own_stops());
  }

  Timestamp gather(const SwitchSource::HandleStack& handle_stack) {
    const std::size_t known = records_.size();
    const Timestamp until = source_->gather(records_, handle_stack);
    if (records_.size() > known) switched_at_ = until;
    for (const SwitchRecord& record : std::span(records_).subspan(known)) stacks_.note(record);
    return until;
  }

  void advance() {
    kinds_.forget_descriptors();
    for (const BlockedStacks::Copy& copy : stacks_.take()) add_observed(copy);
    const Timestamp until = gather([this](const BlockingStack& stack) { add_observed(stack); });
    std::ranges::stable_sort(observed_, {}, &ObservedWait::time);

    auto sight = observed_.begin();
    for (const SwitchRecord& record : records_) {
      for (; sight != observed_.end() && sight->time < record.time; ++sight) enter(*sight);
      own_stops_.add(record);
    }
    for (; sight != observed_.end(); ++sight) enter(*sight);
    records_.clear();
    observed_.clear();
    own_stops_.settle(until);
    registry_.own_stops().forget_before(own_stops_.oldest_or(until - kStopLogLife));
    normalizer_.flush(outbox_, until);
    // The ptrace sampler learns no name of a thread that is soon gone.
    if (tracer_ == nullptr) return;
    outbox_.set_time(until);
    for (const auto& [tid, name] : tracer_->take_new_names()) registry_.identify(tid, {}, name);
  }

  // Null if the code has been replaced since.
  const Unwound* unwind(Timestamp time, Tid tid, const Registers& registers,
                        std::span<const std::byte> bytes) {
    if (time < address_space_.exec_at()) return nullptr;
    outbox_.set_time(time);
    const StackPiece piece{{registers[kStackPointer]}, bytes};
    return &address_space_.unwind_blocked(tid, registers, StackMemory({&piece, 1}));
  }

  static WaitSeen wait_at(const Unwound& unwound, WaitKind kind, bool by_polling) {
    return {{}, kind, {unwound.frames.rbegin(), unwound.frames.rend()}, unwound.end, by_polling};
  }

  void add_observed(const BlockingStack& at) {
    const Registers& registers = at.stack.registers;
    const Unwound* unwound = unwind(at.time, at.tid, registers, at.stack.bytes);
    if (unwound == nullptr) return;
    const WaitKind kind = kinds_.at_switch(at.tid, registers, at.is_uninterruptible, unwound->frames);
    const bool is_lacking =
        kind == WaitKind::Unknown || unwound->end == StackEnd::CopyTooShort || unwound->met_unknown_code;
    observed_.push_back({at.time, at.tid, wait_at(*unwound, kind, false),
                         is_lacking ? std::optional(registers) : std::nullopt});
  }

  void add_observed(const BlockedStacks::Copy& copy) {
    const BlockedThread& thread = copy.thread;
    const Unwound* unwound = unwind(thread.time, copy.tid, thread.registers, thread.stack);
    if (unwound == nullptr) return;
    const bool needs_more = copy.is_cut && unwound->end == StackEnd::CopyTooShort;
    observed_.push_back(
        {thread.time, copy.tid, wait_at(*unwound, kinds_.of_blocked(copy.tid, thread, unwound->frames), true),
         needs_more || unwound->met_unknown_code ? std::optional(thread.registers) : std::nullopt,
         needs_more});
  }

  void enter(ObservedWait& sight) {
    if (const auto id = ids_.find(sight.tid); id != ids_.end()) sight.wait.thread = id->second;
    if (!normalizer_.seen(sight.time, std::move(sight.wait))) return;
    if (sight.retry_from) {
      stacks_.try_again(sight.tid, sight.time, sight.needs_more, *sight.retry_from);
    } else {
      stacks_.has_stack(sight.tid, sight.time);
    }
  }

  void enter(const SwitchRecord& record) {
    outbox_.set_time(record.time);
    switch (record.kind) {
      case Kind::Ran:
        return normalizer_.ran(id_of(record.tid), record.time);
      case Kind::Preempted:
        return normalizer_.preempted(id_of(record.tid), record.time);
      case Kind::Blocked:
        return normalizer_.blocked(id_of(record.tid), record.time);
      case Kind::Woken:
        if (ids_.contains(record.tid)) normalizer_.woken(id_of(record.tid), record.time, waker_of(record));
        return;
      case Kind::Lost:
        if (ids_.contains(record.tid)) normalizer_.lost(id_of(record.tid), record.time);
        return;
      case Kind::Born:
        registry_.born(record.tid, record.by);
        failures_.note_new_thread();
        return normalizer_.born(ids_[record.tid] = registry_.identify(record.tid), record.time,
                                id_of(record.by));
      case Kind::Ended:
        return end_thread(record);
    }
  }

  void end_thread(const SwitchRecord& record) {
    const auto id = ids_.extract(record.tid);
    if (!id) return;
    // The main thread's tid can live on through an exec, so its end is for others to tell.
    if (record.tid.value == process_.pid().value) {
      normalizer_.lost(id.mapped(), record.time);
    } else {
      registry_.ended(record.tid);
    }
    normalizer_.ended(id.mapped(), record.time);
  }

  ThreadId id_of(Tid tid) {
    ThreadId& id = ids_[tid];
    if (!id) id = registry_.identify(tid);
    return id;
  }

  Waker waker_of(const SwitchRecord& record) {
    if (!record.by) return {Waker::Kind::Interrupt};
    if (record.by_process == process_.pid()) return {Waker::Kind::Thread, registry_.identify(record.by)};
    return {Waker::Kind::ExternalProcess, {}, external_processes_.identify(record.by_process, record.time)};
  }

  void publish(Timestamp now) {
    WaitTracing tracing = source_->tracing();
    if (tracing.thinned || stacks_.is_short_of_time()) thinned_until_ = now + kThinnedNoticeLife;
    tracing.thinned = now < thinned_until_;
    outbox_.set_time(now);
    if (std::exchange(published_, tracing) != tracing) outbox_.add(WaitTracingChanged{tracing});
  }

  const Process& process_;
  EventBuffer& outbox_;
  AddressSpace& address_space_;
  ThreadRegistry& registry_;
  SwitchTracer* tracer_ = nullptr;  // the source's
  std::unique_ptr<SwitchSource> source_;
  FailureCollector failures_;
  BlockedStacks stacks_{process_};
  WaitKinds kinds_{process_};
  ExternalProcesses external_processes_{
      outbox_,
      [this](Pid pid) { return tracer_ != nullptr ? tracer_->name_of(pid) : ProcessName{"[unknown]"}; }};
  OwnStopFilter own_stops_{registry_.own_stops(), Pid{getpid()},
                           [this](const SwitchRecord& record) { enter(record); }};
  SwitchNormalizer normalizer_;
  std::unordered_map<Tid, ThreadId> ids_;
  std::vector<SwitchRecord> records_;
  std::vector<ObservedWait> observed_;
  Timestamp switched_at_;
  Timestamp thinned_until_;
  std::optional<WaitTracing> published_;
  bool has_checked_access_ = false;
};

WaitCollector::WaitCollector(const Process& process, bool start_at_exec, EventBuffer& outbox,
                             AddressSpace& address_space, ThreadRegistry& registry)
    : parts_(std::make_unique<Parts>(process, start_at_exec, outbox, address_space, registry)) {}

WaitCollector::~WaitCollector() = default;

void WaitCollector::collect() {
  parts_->collect();
}

void WaitCollector::rest(Duration timeout, const std::function<bool(Duration)>& sleep) {
  Timestamp now = monotonic_now();
  const Timestamp end = now + timeout;
  for (; end - now > kQuickPollInterval && parts_->needs_quick_polls(now); now = monotonic_now()) {
    if (!sleep(std::min(kQuickPollInterval, (end - now) / 2))) return;
    parts_->quick_poll();
  }
  sleep(std::max(end - now, Duration{}));
}

void WaitCollector::note_reading(const CounterReader::Reading& reading, Timestamp now) {
  parts_->note_reading(reading, now);
}

void WaitCollector::finish(const std::optional<ExitStatus>& exit) {
  parts_->finish(exit);
}

}  // namespace rsvp
