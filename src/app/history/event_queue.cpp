#include "app/history/event_queue.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace rsvp {
namespace {

std::size_t bytes_of(const Event& event) {
  std::size_t bytes = sizeof event;
  if (const auto* sample = std::get_if<Sample>(&event.what))
    bytes += (sample->stack.size() + sample->kernel_stack.size()) * sizeof(LocationId);
  if (const auto* faulted = std::get_if<PagesFaulted>(&event.what))
    bytes += faulted->stack.size() * sizeof(LocationId);
  if (const auto* wait = std::get_if<WaitSeen>(&event.what)) bytes += wait->stack.size() * sizeof(LocationId);
  if (const auto* batch = std::get_if<ThreadsSwitched>(&event.what))
    bytes += batch->switches.size() * sizeof(Switch);
  return bytes;
}

template <class... Kinds>
std::size_t drop(Events& events) {
  return std::erase_if(events,
                       [](const Event& event) { return (std::holds_alternative<Kinds>(event.what) || ...); });
}

// Each thread is unknown from its first switch that is dropped.
void blur(ThreadsSwitched& batch) {
  std::set<ThreadId> seen;
  std::vector<Switch> unknown;
  for (const Switch& change : batch.switches) {
    if (seen.insert(change.thread).second) unknown.push_back({change.time, change.thread, Activity::Unknown});
  }
  batch.switches = std::move(unknown);
}

}  // namespace

Thinning thin(Events& events) {
  Thinning thinning;
  if (events.empty()) return thinning;
  const auto [first, last] = std::ranges::minmax(events | std::views::transform(&Event::time));
  if (const std::size_t samples = drop<Sample>(events); samples > 0) {
    events.push_back({last, SamplesLost{samples, LossReason::Backlog}});
    thinning.samples += samples;
  }
  std::uint64_t faults = 0;
  for (Event& event : events) {
    if (auto* batch = std::get_if<ThreadsSwitched>(&event.what)) {
      thinning.others += batch->switches.size();
      blur(*batch);
    }
    if (const auto* faulted = std::get_if<PagesFaulted>(&event.what)) faults += faulted->faults;
  }
  thinning.others += drop<WaitSeen, PagesFaulted>(events);
  if (faults > 0) events.push_back({last, PagesFaulted{{}, faults, {kNoStackLocation}}});
  if (const std::size_t marks = drop<TransactionBegan, TransactionEnded, HandedOff, TakenUp>(events);
      marks > 0) {
    thinning.others += marks;
    events.insert(
        events.begin(),
        {{first, TransactionsLost{TransactionSource::Markers}},
         {first, TransactionsLost{TransactionSource::Function}},
         {first, Warning{Topic::Transactions,
                         "rsvp fell behind and missed transactions: lower --rate, or mark fewer"}}});
  }
  events.shrink_to_fit();
  return thinning;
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
