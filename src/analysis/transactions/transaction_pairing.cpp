#include "analysis/transactions/transaction_pairing.h"

#include <algorithm>

#include "analysis/paths/thread_process.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostOpen = 32'768;
constexpr Duration kLongestInputDelay = std::chrono::seconds(30);

}  // namespace

KindId find_kind(const std::vector<TransactionKind>& kinds, const std::string& name,
                 TransactionSource source) {
  const auto kind = std::ranges::find_if(
      kinds, [&](const TransactionKind& each) { return each.source == source && each.name == name; });
  return kind == kinds.end() ? KindId{} : KindId::at(static_cast<std::size_t>(kind - kinds.begin()));
}

KindId add_kind(std::vector<TransactionKind>& kinds, const std::string& raw_name, TransactionSource source) {
  if (const KindId kind = find_kind(kinds, raw_name, source)) return kind;
  std::string name = raw_name.empty() ? "[unnamed]" : printable(raw_name);
  const bool is_automatic = TransactionKind{.source = source}.is_automatic();
  const auto alike = std::ranges::count_if(kinds, [&](const TransactionKind& each) {
    return is_automatic ? each.source == source : !each.is_automatic();
  });
  if (std::cmp_greater_equal(alike, kMostTransactionKinds) && !find_kind(kinds, name, source))
    name = "[other names]";
  if (const KindId kind = find_kind(kinds, name, source)) return kind;
  kinds.push_back({name, source});
  return KindId::at(kinds.size() - 1);
}

class TransactionPairing::Round {
 public:
  Round(TransactionPairing& pairing, const Snapshot& state, std::vector<TransactionKind>& kinds,
        Timelines& timelines)
      : pairing_(pairing), state_(state), kinds_(kinds), timelines_(timelines) {}

  void apply(Timestamp time, const TransactionBegan& mark) {
    const Opened opened{add_kind(kinds_, mark.name, mark.source), mark.thread, time, mark.caller};
    pairing_.latest_marks_[{mark.thread, opened.kind}] = {time, time};
    const auto [entry, is_new] = pairing_.open_.try_emplace(key_of(mark), opened);
    if (!is_new) abandon(std::exchange(entry->second, opened));
    bound(pairing_.open_);
  }

  void apply(Timestamp /*time*/, const TailCalled& mark) {
    const auto entry = pairing_.open_.find({TransactionSource::Function, mark.key});
    if (entry != pairing_.open_.end()) entry->second.has_tail_called = true;
  }

  void apply(Timestamp time, const TransactionEnded& mark) {
    const auto entry = pairing_.open_.extract(key_of(mark));
    if (!entry) return;
    pairing_.latest_marks_[{mark.thread, entry.mapped().kind}].any = time;
    finish(entry.mapped(), mark.thread, time, mark.source == TransactionSource::Markers);
  }

  void apply(Timestamp time, const TransactionsLost& mark) {
    if (mark.source == TransactionSource::Function) pairing_.calls_lost_at_ = time;
    const auto is_concerned = [&](const auto& entry) {
      return !mark.process || process_of(entry.second.thread) == mark.process;
    };

    std::erase_if(pairing_.open_, [&](const auto& entry) {
      return entry.first.source == mark.source && is_concerned(entry) && abandon(entry.second);
    });
    if (mark.source == TransactionSource::Markers) std::erase_if(pairing_.handed_off_, is_concerned);
    if (mark.source == TransactionSource::Input) abandon_inputs_before(Timestamp::max());
  }

  void apply(Timestamp time, const InputSeen& mark) {
    pairing_.inputs_.push_back({add_kind(kinds_, mark.name, TransactionSource::Input), mark.thread, time});
    if (pairing_.inputs_.size() > kMostOpen)
      abandon_inputs_before(pairing_.inputs_[kMostOpen / 2].time + Duration(1));
  }

  void apply(Timestamp /*time*/, const InputWithdrawn& mark) {
    const KindId kind = find_kind(kinds_, mark.name, TransactionSource::Input);
    std::deque<Opened>& inputs = pairing_.inputs_;
    const auto latest = std::find_if(inputs.rbegin(), inputs.rend(), [&](const Opened& input) {
      return input.kind == kind && input.thread == mark.thread;
    });
    if (latest != inputs.rend()) inputs.erase(std::prev(latest.base()));
  }

  // One function may both take the input and end the frame, and then it is the next frame that shows it.
  void apply(Timestamp time, const FrameEnded& mark) {
    Startup& startup = pairing_.startup_;
    if (++startup.frames == 1 && startup.launched_at && !state_.threads.empty()) {
      startup.kind = add_kind(kinds_, "start-up", TransactionSource::Startup);
      finish({startup.kind, state_.threads.front().id, *startup.launched_at}, mark.thread, time, false);
    }
    if (startup.frames == kFramesWorthKeeping) startup = {.withdrawn = startup.withdrawn};
    for (std::deque<Opened>& inputs = pairing_.inputs_; !inputs.empty() && inputs.front().time < time;
         inputs.pop_front())
      finish(inputs.front(), mark.thread, time, inputs.front().thread != mark.thread);
  }

  void apply(Timestamp /*time*/, const FramesLost& /*mark*/) {
    pairing_.startup_.launched_at.reset();
    abandon_inputs_before(Timestamp::max());
  }

  // If the frames start over after only a few, those were an icon or a splash screen, and start-up went on.
  void apply(Timestamp /*time*/, const FrameSourceChanged& mark) {
    Startup& startup = pairing_.startup_;
    if (!mark.was_watched_all_along) startup.launched_at.reset();
    if (!mark.starts_over) return;
    startup.frames = 0;
    if (!startup.kind) return;
    std::erase_if(finished, [&](const FinishedTransaction& each) { return each.kind == startup.kind; });
    startup.withdrawn = std::exchange(startup.kind, {});
  }

  void apply(Timestamp time, const HandedOff& mark) {
    pairing_.handed_off_[{process_of(mark.thread), mark.key}] = {{}, mark.thread, time};
    bound(pairing_.handed_off_);
  }

  void apply(Timestamp time, const TakenUp& mark) {
    const auto entry = pairing_.handed_off_.extract({process_of(mark.thread), mark.key});
    if (entry && entry.mapped().time <= time)
      timelines_.take_up(mark.thread, {time, entry.mapped().time, entry.mapped().thread});
  }

  void abandon_inputs_before(Timestamp time) {
    for (std::deque<Opened>& inputs = pairing_.inputs_; !inputs.empty() && inputs.front().time < time;
         inputs.pop_front())
      abandon(inputs.front());
  }

  bool abandon(const Opened& opened) {
    if (opened.kind) ++kinds_[opened.kind.value].unfinished;
    return true;
  }

  std::vector<FinishedTransaction> finished;

 private:
  ProcessId process_of(ThreadId thread) const {
    return state_.has_several_processes() ? process_id_of(state_, thread) : kRootProcess;
  }

  template <class What>
  Key key_of(const What& mark) const {
    return {mark.source, mark.key,
            mark.source == TransactionSource::Markers ? process_of(mark.thread) : ProcessId{}};
  }

  void finish(const Opened& opened, ThreadId thread, Timestamp time, bool is_asynchronous) {
    finished.push_back(
        {opened.kind, {thread, opened.time, std::max(time, opened.time), opened.thread, is_asynchronous}});
  }

  // A program may never end what it begins. At the limit, the older half is dropped.
  template <class Map>
  void bound(Map& open) {
    if (open.size() <= kMostOpen) return;
    std::vector<Timestamp> times;
    times.reserve(open.size());
    for (const auto& [key, opened] : open) times.push_back(opened.time);
    std::ranges::nth_element(times, times.begin() + kMostOpen / 2);
    std::erase_if(open, [&](const auto& entry) {
      return entry.second.time <= times[kMostOpen / 2] && abandon(entry.second);
    });
  }

  TransactionPairing& pairing_;
  const Snapshot& state_;
  std::vector<TransactionKind>& kinds_;
  Timelines& timelines_;
};

std::vector<FinishedTransaction> TransactionPairing::catch_up(Timestamp until, bool is_last,
                                                              const Snapshot& state,
                                                              std::vector<TransactionKind>& kinds,
                                                              Timelines& timelines) {
  const auto time_of = &std::pair<Timestamp, Mark>::first;
  if (!std::ranges::is_sorted(marks_, {}, time_of)) std::ranges::stable_sort(marks_, {}, time_of);
  const auto end = is_last ? marks_.end() : std::ranges::upper_bound(marks_, until, {}, time_of);
  Round round(*this, state, kinds, timelines);
  for (auto mark = marks_.begin(); mark != end; ++mark)
    std::visit([&](const auto& what) { round.apply(mark->first, what); }, mark->second);
  marks_.erase(marks_.begin(), end);
  std::erase_if(latest_marks_, [&](const auto& entry) {
    const Timeline& timeline = timelines.of(entry.first.first);
    return timeline.ended_at || (timeline.entries.empty() && timelines.has_forgotten_threads());
  });
  round.abandon_inputs_before(until - kLongestInputDelay);
  if (is_last) {
    // They stay open all the same, since one of them may have led to a crash.
    for (const auto& [key, opened] : open_) round.abandon(opened);
    for (const Opened& input : inputs_) round.abandon(input);
  }
  return std::move(round.finished);
}

auto TransactionPairing::latest_marks(KindId kind, ThreadId thread) const -> LatestMarks {
  const auto found = latest_marks_.find({thread, kind});
  return found == latest_marks_.end() ? LatestMarks{} : found->second;
}

std::vector<OpenAction> TransactionPairing::open_actions(const std::vector<TransactionKind>& kinds) const {
  std::vector<OpenAction> actions;
  const auto add = [&](const Opened& opened) {
    actions.push_back({kinds[opened.kind.value].name, opened.thread, opened.time});
  };
  for (const auto& [key, opened] : open_) add(opened);
  std::ranges::for_each(inputs_, add);
  return actions;
}

}  // namespace rsvp
