#include "analysis/transactions/open_transaction_finder.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.h"

namespace rsvp {
namespace {

using Opened = TransactionPairing::Opened;

// Younger ones come and go too quickly to be read.
constexpr Duration kLeastOpenAge = std::chrono::milliseconds(100);
constexpr std::size_t kMostOpenListed = 8;
// A running thread is sampled far more often, even on a busy machine.
constexpr Duration kOldestUsableStack = std::chrono::milliseconds(250);
// How long a piece of tracing must last before it is done again, for each unit of its effort.
constexpr Duration kRestPerEffort = std::chrono::microseconds(20);
// A killed process takes a moment to end all of its threads.
constexpr Duration kLongestDeath = std::chrono::seconds(1);

// The call that the stack shows outermost, or null. `calls` are one function's on one thread, oldest first.
// If a caller has more calls than frames, the older ones were left without an end.
template <class IsFunction>
const Opened* outermost_call(std::span<const LocationId> stack, std::span<const Opened* const> calls,
                             IsFunction is_function) {
  std::unordered_map<LocationId, std::vector<const Opened*>> by_caller;
  for (const Opened* call : calls) by_caller[*call->caller].push_back(call);
  for (std::size_t i = 0; i + 1 < stack.size(); ++i) {
    const auto found = by_caller.find(stack[i]);
    if (found == by_caller.end()) continue;
    const std::vector<const Opened*>& candidates = found->second;
    const auto frames = static_cast<std::size_t>(std::ranges::count(stack, stack[i]));
    const Opened* call = candidates[candidates.size() - std::min(frames, candidates.size())];
    if (call->has_tail_called || is_function(stack[i + 1])) return call;
  }
  return nullptr;
}

}  // namespace

class OpenTransactionFinder::Round {
 public:
  // Counts all, and keeps the oldest. Those that their threads are still in come first, so that a few which
  // merely lack their ends cannot hide one that is stuck.
  struct Found {
    std::vector<OpenTransaction> listed;
    std::uint64_t count = 0;
    std::uint64_t seen_to_begin = 0;

    void add(const OpenTransaction& open) {
      const auto rank = [](const OpenTransaction& each) {
        return std::pair(each.has_thread_moved_on, each.begin);
      };
      ++count;
      if (!open.began_earlier) ++seen_to_begin;
      if (listed.size() == kMostOpenListed && rank(open) >= rank(listed.back())) return;
      listed.insert(std::ranges::upper_bound(listed, rank(open), {}, rank), open);
      if (listed.size() > kMostOpenListed) listed.pop_back();
    }
  };

  Round(OpenTransactionFinder& finder, const Snapshot& state, const Timelines& timelines,
        const TransactionPairing& pairing, std::vector<TransactionKind>& kinds)
      : finder_(finder), state_(state), timelines_(timelines), pairing_(pairing), kinds_(kinds) {}

  // By kind, and without episodes.
  std::map<KindId, Found> find(std::span<const UnfinishedTransaction> others) && {
    for (const UnfinishedTransaction& other : others) {
      if (const LatestStack* latest = is_old_enough(other.begin) ? latest_stack(other.thread) : nullptr)
        found_[other.kind].add({.thread = other.thread, .begin = other.begin, .stack = latest->stack});
    }
    for (const auto& [key, opened] : pairing_.open()) {
      if (key.source == TransactionSource::Markers) add_marked(opened);
      if (key.source == TransactionSource::Function && opened.caller)
        calls_[{opened.kind, opened.thread}].push_back(&opened);
    }
    std::map<ProcessId, std::vector<const Thread*>> living;
    if (!finder_.functions_.empty()) {
      for (const Thread& thread : state_.threads) {
        if (thread.state != ThreadState::Ended) living[thread.process].push_back(&thread);
      }
    }
    for (auto& [name, by_process] : finder_.functions_) {
      for (auto& [process, function] : by_process) add_calls_of(name, function, living[process]);
    }
    add_input();
    return std::move(found_);
  }

 private:
  // The latest that is known of where a thread is.
  struct LatestStack {
    StackId stack;
    Timestamp time;            // of the sample, or the start of the wait
    bool still_waits = false;  // so it has had this stack ever since
  };

  bool is_old_enough(Timestamp begin) const { return now_ - begin >= kLeastOpenAge; }

  // Null for a thread that has ended.
  const LatestStack* latest_stack(ThreadId thread) {
    auto [entry, is_new] = stacks_.try_emplace(thread);
    if (const auto index = is_new ? state_.index_of(thread) : std::nullopt) {
      if (state_.threads[*index].state != ThreadState::Ended)
        entry->second = find_stack(state_.threads[*index]);
    }
    return entry->second ? &*entry->second : nullptr;
  }

  LatestStack find_stack(const Thread& thread) const {
    LatestStack latest;
    const auto sampled = finder_.sampled_at_.find(thread.id);
    if (sampled != finder_.sampled_at_.end() && now_ - sampled->second < kOldestUsableStack)
      latest = {thread.ran_in, sampled->second};
    const Timeline& timeline = timelines_.of(thread.id);
    const auto current = timeline.index_before(now_ + Duration(1));
    for (std::size_t i = current ? *current + 1 : 0; i-- > 0;) {
      const Timestamp end = timeline.end_of(i);
      if (end < std::max(latest.time, now_ - kOldestUsableStack)) break;
      const Timeline::Entry& entry = timeline.entries[i];
      if (entry.sched_state.activity == Activity::Waiting && entry.sched_state.stack)
        return {entry.sched_state.stack, entry.time, end > now_};
    }
    return latest;
  }

  // A marked transaction may be one of many that its thread has under way, and then the stack is another's.
  void add_marked(const Opened& opened) {
    const LatestStack* latest = is_old_enough(opened.time) ? latest_stack(opened.thread) : nullptr;
    if (latest == nullptr) return;
    const bool has_moved_on = pairing_.latest_marks(opened.kind, opened.thread).began > opened.time;
    found_[opened.kind].add({.thread = opened.thread,
                             .begin = opened.time,
                             .has_thread_moved_on = has_moved_on,
                             .stack = has_moved_on ? StackId{} : latest->stack});
  }

  // Once its thread has asked for more events, an input is not stuck. It may just have nothing to draw.
  void add_input() {
    if (pairing_.inputs().empty()) return;
    const Opened& input = pairing_.inputs().back();
    const LatestStack* latest = is_old_enough(input.time) ? latest_stack(input.thread) : nullptr;
    const Timeline& timeline = timelines_.of(input.thread);
    const auto first = timeline.index_before(input.time);
    if (latest == nullptr || !latest->stack || !first) return;
    const auto may_await_events = [&](const Timeline::Entry& entry) {
      const SchedulerState& state = entry.sched_state;
      return state.activity == Activity::Unknown ||
             (state.activity == Activity::Waiting &&
              (state.kind == WaitKind::Event || state.kind == WaitKind::Unknown));
    };
    if (std::none_of(timeline.entries.from(*first), timeline.entries.end(), may_await_events))
      found_[input.kind].add({.thread = input.thread, .begin = input.time, .stack = latest->stack});
  }

  void add_calls_of(const std::string& name, Function& function, std::span<const Thread* const> threads) {
    const auto is_function = [&](LocationId location) {
      const FunctionId found = state_[location].frames.front().function;
      return std::ranges::any_of(function.entries, [&](LocationId entry) {
        const Location& place = state_[entry];
        return place.frames.front().function == found && place.module &&
               found != state_[place.module].unnamed_code;
      });
    };
    // Names can be seconds late. Below the right caller, the right module is proof enough until then.
    const auto may_be_function = [&](LocationId location) {
      const Location& place = state_[location];
      const auto lacks_name = [&](const Location& each) {
        return each.frames.front().function == state_[each.module].unnamed_code;
      };
      return is_function(location) || std::ranges::any_of(function.entries, [&](LocationId entry) {
               return place.module && state_[entry].module == place.module &&
                      (lacks_name(place) || lacks_name(state_[entry]));
             });
    };
    std::unordered_map<StackId, bool> holds_function;  // idle threads share their stacks
    const auto is_on = [&](StackId stack) {
      const auto [entry, is_new] = holds_function.try_emplace(stack);
      if (is_new) entry->second = std::ranges::any_of(locations_of(state_.stacks, stack), is_function);
      return entry->second;
    };

    KindId kind = find_kind(kinds_, printable(name), TransactionSource::Function);
    std::map<ThreadId, Timestamp> seen_since;
    for (const Thread* each : threads) {
      const Thread& thread = *each;
      const LatestStack latest = find_stack(thread);
      const TransactionPairing::LatestMarks marks = pairing_.latest_marks(kind, thread.id);
      std::optional<Timestamp> since = earlier_sighting(function, thread.id, marks.any);
      if (const Opened* call = call_on(latest, function, {kind, thread.id}, may_be_function)) {
        if (is_old_enough(call->time))
          found_[kind].add({.thread = thread.id, .begin = call->time, .stack = latest.stack});
        continue;
      }
      if (latest.stack && !is_on(latest.stack)) continue;
      // Without probes, only one unbroken wait is sure to be one call.
      if (!since && latest.stack && latest.time > marks.any && (latest.still_waits || function.probed_since))
        since = latest.time;
      if (!since) continue;
      seen_since[thread.id] = *since;
      if (!latest.stack || !is_old_enough(*since)) continue;
      if (!kind) kind = add_kind(kinds_, name, TransactionSource::Function);
      found_[kind].add({.thread = thread.id, .begin = *since, .began_earlier = true, .stack = latest.stack});
    }
    function.seen_since = std::move(seen_since);
  }

  // It is still the same call only if no other can have begun unnoticed.
  std::optional<Timestamp> earlier_sighting(const Function& function, ThreadId thread,
                                            Timestamp last_mark) const {
    const auto seen = function.seen_since.find(thread);
    if (seen == function.seen_since.end() || !function.probed_since) return std::nullopt;
    const bool is_unbroken = seen->second >= std::max(last_mark, pairing_.calls_lost_at());
    return is_unbroken ? std::optional(seen->second) : std::nullopt;
  }

  template <class IsFunction>
  const Opened* call_on(const LatestStack& latest, const Function& function, std::pair<KindId, ThreadId> key,
                        IsFunction is_function) {
    const auto found = calls_.find(key);
    if (found == calls_.end() || !latest.stack || !function.probed_since) return nullptr;
    std::vector<const Opened*>& calls = found->second;
    std::erase_if(calls, [&](const Opened* call) { return call->time < *function.probed_since; });
    std::ranges::sort(calls, {}, &Opened::time);
    return outermost_call(locations_of(state_.stacks, latest.stack), calls, is_function);
  }

  OpenTransactionFinder& finder_;
  const Snapshot& state_;
  const Timelines& timelines_;
  const TransactionPairing& pairing_;
  std::vector<TransactionKind>& kinds_;
  Timestamp now_ = state_.caught_up_at;
  std::unordered_map<ThreadId, std::optional<LatestStack>> stacks_;
  std::map<std::pair<KindId, ThreadId>, std::vector<const Opened*>> calls_;
  std::map<KindId, Found> found_;
};

void OpenTransactionFinder::add(Timestamp time, const FunctionWatched& function) {
  if (functions_.size() >= kMostTransactionKinds && !functions_.contains(function.name)) return;
  Function& known = functions_[function.name][function.process];
  known.entries = function.entries;
  if (function.has_probes == known.probed_since.has_value()) return;
  known.probed_since = function.has_probes ? std::optional(time) : std::nullopt;
  known.seen_since.clear();
}

void OpenTransactionFinder::forget(ProcessId process) {
  for (auto& [name, by_process] : functions_) by_process.erase(process);
}

void OpenTransactionFinder::catch_up(bool is_last, const Snapshot& state, const Timelines& timelines,
                                     const TransactionPairing& pairing,
                                     std::span<const UnfinishedTransaction> others,
                                     std::vector<TransactionKind>& kinds, EpisodeBuilder& builder) {
  if (state.exit) return;
  note_samples(state);
  auto found = Round(*this, state, timelines, pairing, kinds).find(others);
  std::size_t listed = 0;
  for (const auto& [kind, of_kind] : found) listed += of_kind.listed.size();

  const Timestamp now = state.caught_up_at;
  std::map<EpisodeId, Timestamp> retrace_at;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    Round::Found& of_kind = found[KindId::at(i)];
    std::vector<OpenTransaction> before = std::exchange(kinds[i].open, std::move(of_kind.listed));
    kinds[i].open_count = of_kind.count;
    kinds[i].open_and_unfinished = is_last ? of_kind.seen_to_begin : 0;
    for (OpenTransaction& open : kinds[i].open) {
      open.age = now - open.begin;
      const auto old = std::ranges::find_if(before, [&](const OpenTransaction& other) {
        return other.episode && other.thread == open.thread && other.begin == open.begin;
      });
      if (old != before.end()) open.episode = std::move(old->episode);
      Timestamp due = open.episode ? retrace_at_[open.episode->id] : now;
      if (due <= now || is_last) {
        const std::size_t effort = builder.effort();
        trace(open, now, builder);
        due = now + kRestPerEffort * static_cast<std::int64_t>(
                                         listed * (builder.effort() - effort + timelines.all().size()));
      }
      retrace_at[open.episode->id] = due;
    }
    for (OpenTransaction& open : before) {
      if (open.episode && timelines.of(open.thread).ended_at)
        cut_off_.push_back({KindId::at(i), std::move(open)});
    }
  }
  retrace_at_ = std::move(retrace_at);
  std::erase_if(cut_off_,
                [&](const CutOff& each) { return now - (each.open.begin + each.open.age) > kLongestDeath; });
}

void OpenTransactionFinder::note_samples(const Snapshot& state) {
  const Timestamp oldest = state.caught_up_at - kOldestUsableStack;
  std::erase_if(sampled_at_, [&](const auto& entry) { return entry.second < oldest; });
  const auto& samples = state.cpu.recent;
  for (std::size_t i = first_after(samples, std::max(oldest, samples_read_until_)); i < samples.size(); ++i)
    samples_read_until_ = sampled_at_[samples[i].thread] = samples[i].time;
}

// The episode keeps its id as it grows, so that it can stay picked.
void OpenTransactionFinder::trace(OpenTransaction& open, Timestamp now, EpisodeBuilder& builder) {
  Episode episode = open.has_thread_moved_on ? Episode{.thread = open.thread, .begin = open.begin, .end = now}
                                             : builder.trace(open.thread, open.begin, now);
  if (open.episode) episode.id = open.episode->id;
  open.episode = builder.keep(std::move(episode));
}

// A hung program is often killed, and what it hung in is then still the answer.
void OpenTransactionFinder::note_exit(const ExitStatus& exit, std::vector<TransactionKind>& kinds) {
  if (!exit.signal) {
    for (TransactionKind& kind : kinds) {
      kind.open.clear();
      kind.open_count = kind.open_and_unfinished = 0;
    }
    return;
  }
  for (const CutOff& each : std::exchange(cut_off_, {})) {
    TransactionKind& kind = kinds[each.kind.value];
    kind.open.push_back(each.open);
    ++kind.open_count;
    if (!each.open.began_earlier) ++kind.open_and_unfinished;
  }
}

void OpenTransactionFinder::move_stacks(std::vector<TransactionKind>& kinds, const StackMove& move) {
  const auto move_in = [&](OpenTransaction& open) {
    open.stack = move(open.stack);
    open.episode = with_moved_stacks(*open.episode, move);
  };
  for (TransactionKind& kind : kinds) std::ranges::for_each(kind.open, move_in);
  for (CutOff& each : cut_off_) move_in(each.open);
}

}  // namespace rsvp
