#include "analysis/transactions/transaction_pairing.h"

#include <algorithm>

#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostKinds = 64;
constexpr std::size_t kMostOpen = 32'768;
constexpr Duration kLongestInputDelay = std::chrono::seconds(30);

}  // namespace

class TransactionPairing::Round {
 public:
  Round(TransactionPairing& pairing, std::vector<TransactionKind>& kinds, Timelines& timelines)
      : pairing_(pairing), kinds_(kinds), timelines_(timelines) {}

  void apply(Timestamp time, const TransactionBegan& mark) {
    const Opened opened{kind_of(mark.name, mark.source), mark.thread, time};
    const auto [entry, is_new] = pairing_.open_.try_emplace({mark.source, mark.key}, opened);
    if (!is_new) abandon(std::exchange(entry->second, opened));
    bound(pairing_.open_);
  }

  void apply(Timestamp time, const TransactionEnded& mark) {
    const auto entry = pairing_.open_.extract({mark.source, mark.key});
    if (entry) finish(entry.mapped(), mark.thread, time, mark.source == TransactionSource::Markers);
  }

  void apply(Timestamp /*time*/, const TransactionsLost& mark) {
    std::erase_if(pairing_.open_, [&](const auto& entry) {
      return entry.first.first == mark.source && abandon(entry.second);
    });
    if (mark.source == TransactionSource::Markers) pairing_.handed_off_.clear();
    if (mark.source == TransactionSource::Input) abandon_inputs_before(Timestamp::max());
  }

  void apply(Timestamp time, const InputSeen& mark) {
    pairing_.inputs_.push_back({kind_of(mark.name, TransactionSource::Input), mark.thread, time});
    if (pairing_.inputs_.size() > kMostOpen)
      abandon_inputs_before(pairing_.inputs_[kMostOpen / 2].time + Duration(1));
  }

  // One function may both take the input and end the frame, and then it is the next frame that shows it.
  void apply(Timestamp time, const FrameEnded& mark) {
    for (std::deque<Opened>& inputs = pairing_.inputs_; !inputs.empty() && inputs.front().time < time;
         inputs.pop_front())
      finish(inputs.front(), mark.thread, time, inputs.front().thread != mark.thread);
  }

  void apply(Timestamp /*time*/, const FramesLost& /*mark*/) { abandon_inputs_before(Timestamp::max()); }

  void apply(Timestamp time, const HandedOff& mark) {
    pairing_.handed_off_[mark.key] = {{}, mark.thread, time};
    bound(pairing_.handed_off_);
  }

  void apply(Timestamp time, const TakenUp& mark) {
    const auto entry = pairing_.handed_off_.extract(mark.key);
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
  KindId kind_of(const std::string& raw_name, TransactionSource source) {
    const auto find = [&](const std::string& name) {
      return std::ranges::find_if(
          kinds_, [&](const TransactionKind& kind) { return kind.source == source && kind.name == name; });
    };
    auto kind = find(raw_name);
    if (kind == kinds_.end()) {
      std::string name = raw_name.empty() ? "[unnamed]" : printable(raw_name);
      if (kinds_.size() >= kMostKinds && find(name) == kinds_.end()) name = "[other names]";
      kind = find(name);
      if (kind == kinds_.end())
        kind = kinds_.insert(kinds_.end(), {name, source, 0, {}, std::make_shared<const TypicalPath>()});
    }
    return KindId::at(static_cast<std::size_t>(kind - kinds_.begin()));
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
  std::vector<TransactionKind>& kinds_;
  Timelines& timelines_;
};

std::vector<FinishedTransaction> TransactionPairing::catch_up(Timestamp until, bool is_last,
                                                              std::vector<TransactionKind>& kinds,
                                                              Timelines& timelines) {
  const auto time_of = &std::pair<Timestamp, Mark>::first;
  if (!std::ranges::is_sorted(marks_, {}, time_of)) std::ranges::stable_sort(marks_, {}, time_of);
  const auto end = is_last ? marks_.end() : std::ranges::upper_bound(marks_, until, {}, time_of);
  Round round(*this, kinds, timelines);
  for (auto mark = marks_.begin(); mark != end; ++mark)
    std::visit([&](const auto& what) { round.apply(mark->first, what); }, mark->second);
  marks_.erase(marks_.begin(), end);
  round.abandon_inputs_before(until - kLongestInputDelay);
  if (is_last) {
    // They stay open all the same, since one of them may have led to a crash.
    for (const auto& [key, opened] : open_) round.abandon(opened);
    for (const Opened& input : inputs_) round.abandon(input);
  }
  return std::move(round.finished);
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
