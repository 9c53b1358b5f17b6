#include "app/history/event_queue.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "formats/recording/layout.h"
#include "model/warn.h"

namespace rsvp {
namespace {

std::size_t bytes_of(const Event& event) {
  std::size_t bytes = sizeof event;
  const auto add_list = [&]<class Field>(const Field& field) {
    if constexpr (wire::kIsA<Field, std::vector>) bytes += field.size() * sizeof(typename Field::value_type);
  };
  std::visit([&](const auto& what) { wire::for_each_field(what, add_list); }, event.what);
  return bytes;
}

// Each kind with OnBacklog::Drop needs an add() here, so that none is lost silently.
struct Losses {
  void add(const Sample& /*event*/) { ++thinning.samples; }
  void add(const WaitSeen& /*event*/) { ++thinning.others; }
  void add(const StackCounted& event) {
    ++thinning.others;
    amounts[event.measure] += event.amount;
  }
  void add(const BlockAllocated& /*event*/) {
    ++thinning.others;
    has_blocks = true;
  }
  // The event stays, to say that each thread is unknown from its first switch that is dropped.
  void add(ThreadsSwitched& event) {
    thinning.others += event.switches.size();
    std::set<ThreadId> seen;
    for (const Switch& change : std::exchange(event.switches, {})) {
      if (seen.insert(change.thread).second)
        event.switches.push_back({change.time, change.thread, Activity::Unknown});
    }
  }
  // So does this one, to say that some are missing.
  void add(SocketsUsed& event) {
    thinning.others += event.uses.size();
    if (!event.uses.empty()) event.uses = std::vector<SocketUse>{{event.uses.front().time}};
  }
  void add(const std::variant<TransactionBegan, TransactionEnded, TailCalled, HandedOff, TakenUp>& /*mark*/) {
    ++thinning.others;
    has_transactions = true;
  }

  Thinning thinning;
  std::map<Mode, std::uint64_t> amounts;
  bool has_transactions = false;
  bool has_blocks = false;
};

}  // namespace

Thinning thin(Events& events) {
  if (events.empty()) return {};
  const auto [first, last] = std::ranges::minmax(events | std::views::transform(&Event::time));
  Losses lost;
  const auto is_dropped = [&]<class What>(What& what) {
    if constexpr (EventKinds::has<What>(OnBacklog::Drop)) lost.add(what);
    return EventKinds::has<What>(OnBacklog::Drop) && !std::same_as<What, ThreadsSwitched> &&
           !std::same_as<What, SocketsUsed>;
  };
  for (Event& event : std::exchange(events, {})) {
    if (!std::visit(is_dropped, event.what)) events.push_back(std::move(event));
  }

  if (lost.thinning.samples > 0)
    events.push_back({last, SamplesLost{lost.thinning.samples, LossReason::Backlog}});
  for (const auto& [measure, amount] : lost.amounts)
    events.push_back({last, StackCounted{{}, amount, {kNoStackLocation}, StackEnd::Entry, measure}});
  if (lost.has_blocks) events.push_back({last, warning("heap_calls_missed")});
  if (lost.has_transactions) {
    events.insert(events.begin(), {{first, TransactionsLost{TransactionSource::Markers}},
                                   {first, TransactionsLost{TransactionSource::Function}},
                                   {first, warning("transactions_missed")}});
  }
  return lost.thinning;
}

void EventQueue::push(Events events) {
  if (events.empty()) return;
  {
    const std::scoped_lock lock(mutex_);
    if (bytes_ > max_bytes_) thin(events);
    for (const Event& event : events) bytes_ += bytes_of(event);
    batches_.push_back(std::move(events));
  }
  changed_.notify_one();
}

void EventQueue::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_one();
}

std::vector<Events> EventQueue::pop_all() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_closed_ || !batches_.empty(); });
  bytes_ = 0;
  return std::exchange(batches_, {});
}

}  // namespace rsvp
