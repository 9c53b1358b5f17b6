#include "formats/recording/event_check.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "formats/recording/layout.h"

namespace rsvp::wire {
namespace {

using namespace std::chrono_literals;

// These keep the sums and products in analysis from overflowing.
constexpr Timestamp kLatestStart{Duration(std::int64_t{1} << 61U)};
constexpr Duration kLongestRun = 24h * 400;
constexpr Duration kLongestLookBack = 1h;
constexpr Duration kLongestCounter{std::int64_t{1} << 62U};
constexpr Duration kLongestWeight = 100s;
constexpr Duration kLongestReading = 24h * 10;
constexpr std::uint64_t kMostAtOnce = std::uint64_t{1} << 32U;
constexpr std::uint64_t kLargestBlock = std::uint64_t{1} << 48U;

constexpr std::size_t kMostInlineLevels = 1024;
constexpr std::uint64_t kFreeInlinedAtRows = 4'000'000;
constexpr std::uint64_t kMostInlinedPerRow = 16;
// Reports repeat the names of files, modules, threads and processes.
constexpr std::size_t kMostLabelBytes = 4096;
constexpr std::size_t kMostLivingThreads = 1U << 22U;
constexpr std::uint64_t kMostDefinitionBytes = 1U << 30U;
constexpr std::size_t kMostLivingProcesses = 1U << 16U;  // the history pools only those that have ended
constexpr std::uint64_t kDefinitionOverhead = 64;
constexpr std::uint64_t kCreditPerEvent = 4096;

// Two threads number functions, so one may be ahead by what the other has named but not yet sent.
constexpr std::size_t kFunctionsAhead = 65'536;
constexpr std::size_t kFunctionsAheadPerLocation = 4;

void require(bool holds, std::string_view what, std::string_view fault = "is used before it is introduced") {
  if (!holds) throw Damage(fmt::format("{} {}", what, fault));
}

constexpr std::string_view kOutOfTurn = "is introduced out of turn";

}  // namespace

class EventCheck::Visitor {
 public:
  explicit Visitor(EventCheck& state) : state_(state) {}

  // Checks that depend only on a field's type, so a new field needs no code here.
  template <class T>
    requires(!kIsA<T, Id>)
  void check(T& value) {
    if constexpr (Composite<T>) {
      for_each_field(value, [this](auto& field) { this->check(field); });
    } else if constexpr (kIsA<T, std::optional>) {
      if (value) check(*value);
    } else if constexpr (kIsA<T, std::vector>) {
      for (auto& item : value) check(item);
    }
  }

  // These are not rsvp's own ids, so any value will do.
  static void check(Pid /*pid*/) {}
  static void check(Tid /*tid*/) {}
  static void check(TransactionKey /*key*/) {}
  static void check(HandoffKey /*key*/) {}
  static void check(LockKey /*key*/) {}
  static void check(SocketKey /*key*/) {}
  static void check(ConnectionKey /*key*/) {}
  // The history passes over one that is unknown, or out of turn.
  static void check(BlockId /*id*/) {}

  void check(ProcessId id) const { require(id.value < state_.processes_, "a process"); }
  void check(LocationId id) const { require(id.value < state_.locations_, "a location"); }
  void check(ModuleId id) const { require(id.value < state_.unnamed_code_.size(), "a module"); }
  void check(FileId id) const { require(!id || id.value < state_.files_, "a source file"); }
  void check(ThreadId id) const { require(!id || id.value < state_.threads_, "a thread"); }
  void check(ExternalProcessId id) const {
    require(!id || id.value < state_.external_processes_, "another process");
  }
  void check(ObjectId id) const { require(!id || id.value < state_.objects_, "a socket, file or lock"); }
  void check(Duration& duration) { clamp(duration, Duration{}, kLongestCounter); }
  void check(std::string& text) { text_bytes_ += text.size(); }

  void check(FunctionId id) const {
    require(id.value < state_.has_function_.size() && state_.has_function_[id.value], "a function");
  }

  void check(Timestamp& time) {
    if (!state_.start_) state_.start_ = std::clamp(time, Timestamp{}, kLatestStart);
    clamp(time, std::max(Timestamp{}, *state_.start_ - kLongestLookBack), *state_.start_ + kLongestRun);
    state_.latest_ = std::max(state_.latest_, time);
    ++state_.held_events_;
    state_.credit_ += kCreditPerEvent;
  }

  template <class T>
  void clamp(T& value, T least, T most) {
    if (value >= least && value <= most) return;
    value = std::clamp(value, least, most);
    ++state_.repairs_;
  }

  // What an event introduces, and the rules specific to it. It runs before check().
  template <class T>
  void prepare(T& /*event*/) {}

  // A recording that lacks its start skips the ids of the processes that had ended by then.
  void prepare(ProcessFound& event) {
    require(static_cast<bool>(event.id), "a process", kOutOfTurn);
    if (event.id.value >= state_.processes_) {
      require(state_.living_processes_.size() < kMostLivingProcesses, "it", "has too many processes");
      state_.processes_ = std::size_t{event.id.value} + 1;
      state_.living_processes_.try_emplace(event.id);
    }
    make_printable(event.target.arch);
    clamp(event.target.cores, 1U, 1U << 20U);
    shorten(event.target.path);
    shorten(event.name);
  }

  // Only its parent may be none.
  void check(ProcessFound& event) {
    check(event.target);
    if (event.parent) check(event.parent);
  }

  void prepare(ProcessExited& event) {
    check(event.process);
    const auto process = state_.living_processes_.extract(event.process);
    require(!process.empty(), "a process", "exits twice");
    for (const ThreadId thread : process.mapped()) state_.living_threads_.erase(thread);
    make_printable(event.status.signal_name);
    shorten(event.status.signal_name);
  }

  void prepare(SamplingChanged& event) {
    clamp(event.sampling.rate_hz, 1U, 1'000'000U);
    clamp<Duration>(event.sampling.period, 1us, kLongestWeight);
  }

  void prepare(FunctionFound& event) {
    const std::size_t id = event.id.value;
    const std::size_t end =
        state_.functions_ + kFunctionsAhead + kFunctionsAheadPerLocation * state_.locations_;
    require(id >= kFirstFunction.value && id < end, "a function", kOutOfTurn);
    if (id >= state_.has_function_.size()) state_.has_function_.resize(id + 1);
    if (!state_.has_function_[id]) ++state_.functions_;
    state_.has_function_[id] = true;
  }

  void prepare(FileFound& event) {
    require(event.id.value == state_.files_++, "a source file", kOutOfTurn);
    shorten(event.path);
  }

  void prepare(ExternalProcessFound& event) {
    require(event.id.value == state_.external_processes_++, "another process", kOutOfTurn);
    shorten(event.name);
  }

  void prepare(ObjectFound& event) {
    require(event.id.value == state_.objects_++, "a socket, file or lock", kOutOfTurn);
    shorten(event.name);
  }

  void prepare(SocketsUsed& event) {
    for (SocketUse& use : event.uses) {
      if (use.queued) clamp(*use.queued, {}, kLongestRun);
    }
  }

  void prepare(LockWaitsRead& event) {
    for (LockWait& wait : event.waits) shorten(wait.lock);
  }

  void prepare(LocationFound& event) {
    require(event.id.value == state_.locations_++, "a location", kOutOfTurn);
    state_.uses_.emplace_back();
    check(event.module);
    check(state_.unnamed_code_[event.module.value]);
  }

  void prepare(LocationNamed& event) {
    require(event.id >= kFirstLocation, "a stand-in location", "is given a name");
    require(event.frames.size() <= kMostInlineLevels, "a location", "has too many inlined functions");
    text_bytes_ += event.frames.size() * sizeof(SourceFrame);
    check(event.id);
    if (!event.frames.empty()) state_.set_inlined(event.id, event.frames.size() - 1);
  }

  void prepare(ThreadFound& event) {
    require(event.id && event.id.value >= state_.threads_, "a thread", kOutOfTurn);
    require(state_.living_threads_.size() < kMostLivingThreads, "the target", "has too many threads");
    state_.threads_ = std::size_t{event.id.value} + 1;
    shorten(event.name);
    const auto process = state_.living_processes_.find(event.process);
    if (process == state_.living_processes_.end()) return;
    process->second.insert(event.id);
    state_.living_threads_[event.id] = event.process;
  }

  void prepare(OriginRead& event) {
    for (std::string* text : {&event.origin.host, &event.origin.kernel, &event.origin.cpu}) shorten(*text);
  }

  void prepare(IncidentFound& event) {
    shorten(event.incident.cause);
    shorten(event.incident.sentence);
  }

  void prepare(ThreadRenamed& event) { shorten(event.name); }

  void prepare(ThreadEnded& event) {
    if (const auto thread = state_.living_threads_.extract(event.id))
      state_.living_processes_[thread.mapped()].erase(event.id);
  }

  void prepare(ThreadRead& event) {
    clamp(event.cpu_time, {}, kLongestReading);
    clamp(event.interval, {}, kLongestRun);
  }

  void prepare(Sample& event) {
    require(event.thread && !event.stack.empty(), "a sample", "lacks its thread or its stack");
    clamp(event.weight, {}, kLongestWeight);
  }

  void prepare(StackCounted& event) {
    require(!event.stack.empty(), "a count", "lacks its stack");
    require(!measure_of(event.measure).is_time(), "a count", "is of a measure that is time");
    clamp(event.amount, {}, kMostAtOnce);
  }

  void prepare(BlockAllocated& event) {
    require(event.id && !event.stack.empty(), "a block", "lacks its id or its stack");
    clamp(event.size, std::uint64_t{1}, kLargestBlock);
    clamp(event.bytes, event.size, kLargestBlock);
  }

  void prepare(ThreadsSwitched& event) {
    for (const Switch& change : event.switches) {
      require(change.waker.kind != Waker::Kind::ExternalProcess || change.waker.external, "a wake-up",
              "lacks its process");
    }
  }

  void prepare(FrameSourceChanged& event) { make_printable(event.source.probe); }
  void prepare(CaughtUp& event) { state_.has_seen_last_catch_up_ |= event.is_last; }

  template <class Kind>
  void admit(Timestamp& time, Kind& event) {
    // Names carry no time, and a sampler that has sent nothing yet has no time to catch up to.
    constexpr bool kMayLackTime = Timeless<Kind> || std::same_as<Kind, CaughtUp>;
    if (!kMayLackTime || time != Timestamp{} || !state_.start_) check(time);
    prepare(event);
    check(event);
    if constexpr (Definition<Kind>) {
      state_.definition_bytes_ += kDefinitionOverhead + text_bytes_;
      require(state_.definition_bytes_ <= kMostDefinitionBytes, "its names", "take over a gigabyte");
    }
  }

  // A module's unnamed_code function is defined after it, so its first location checks that id.
  void check(ModuleFound& event) {
    require(event.id.value == state_.unnamed_code_.size(), "a module", kOutOfTurn);
    state_.unnamed_code_.push_back(event.module.unnamed_code);
    make_printable(event.module.build_id);
    shorten(event.module.name);
    shorten(event.module.path);
    text_bytes_ += event.module.name.size() + event.module.path.size() + event.module.build_id.size();
  }

 private:
  // For text that is rsvp's own in a live run, and that nothing later cleans.
  static void make_printable(std::string& text) { text = printable(text); }

  void shorten(std::string& label) {
    if (label.size() <= kMostLabelBytes) return;
    label.resize(kMostLabelBytes);
    ++state_.repairs_;
  }

  EventCheck& state_;
  std::uint64_t text_bytes_ = 0;
};

bool EventCheck::admit(Event& event) {
  const bool had_ended = has_seen_last_catch_up_;
  std::visit([&](auto& what) { Visitor(*this).admit(event.time, what); }, event.what);
  const auto* caught_up = std::get_if<CaughtUp>(&event.what);
  return caught_up == nullptr || (!had_ended && (caught_up->is_last || can_afford_catching_up(event.time)));
}

FrameRules EventCheck::admit(FrameRules rules) {
  Visitor visitor(*this);
  if (rules.target) visitor.clamp<Duration>(*rules.target, 100us, 100s);
  visitor.clamp(rules.large_drop, 1U, 15U);
  visitor.clamp(rules.small_drop, 1U, rules.large_drop);
  visitor.clamp(rules.frozen, Duration{}, kLongestCounter);
  visitor.clamp(rules.slow, Duration{}, rules.frozen);
  return rules;
}

void EventCheck::admit_rows(const std::vector<LocationId>& rows) {
  for (const LocationId location : rows) {
    require(location.value < uses_.size(), "a location");
    ++uses_[location.value].rows;
    inlined_at_rows_ += uses_[location.value].inlined;
  }
  rows_ += rows.size();
  check_inlined();
}

void EventCheck::set_inlined(LocationId id, std::uint64_t inlined) {
  LocationUse& use = uses_[id.value];
  inlined_at_rows_ = inlined_at_rows_ - use.rows * use.inlined + use.rows * inlined;
  use.inlined = inlined;
  check_inlined();
}

void EventCheck::check_inlined() const {
  require(inlined_at_rows_ <= kFreeInlinedAtRows + kMostInlinedPerRow * rows_, "its stacks",
          "hold more inlined functions than any program has");
}

// Otherwise a small file could ask for work that grows with the square of its size. The next one that can be
// afforded does the work of those that were left out.
bool EventCheck::can_afford_catching_up(Timestamp until) {
  const std::uint64_t cost = living_threads_.size() + held_events_;
  if (cost > credit_) return false;
  credit_ -= cost;
  if (until >= horizon_) {
    held_events_ -= held_before_horizon_;
    held_before_horizon_ = held_events_;
    horizon_ = latest_;
  }
  return true;
}

}  // namespace rsvp::wire
