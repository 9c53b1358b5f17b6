#include "capture/waits/switch_normalizer.h"

#include <algorithm>

namespace rsvp {
namespace {

constexpr Duration kLongestWayToSleep = std::chrono::milliseconds(1);
constexpr Duration kLongestExit = std::chrono::seconds(1);

}  // namespace

// Times rise strictly, so that the time of a WaitSeen names one wait.
void SwitchNormalizer::change(Account& account, Switch change) {
  if (change.to == account.activity) return;
  change.time = std::max(change.time, account.since + Duration(1));
  account.activity = change.to;
  account.since = change.time;
  account.has_stack_from_switch = false;
  if (change.to != Activity::Waiting) {
    account.early_wake_up.reset();
    account.coming_wait.reset();
  }
  switches_.push_back(change);
}

void SwitchNormalizer::born(ThreadId thread, Timestamp time, ThreadId creator) {
  const auto [account, is_new] = accounts_.try_emplace(thread);
  if (is_new) change(account->second, {time, thread, Activity::Runnable, {Waker::Kind::Creator, creator}});
}

void SwitchNormalizer::ran(ThreadId thread, Timestamp time) {
  Account& account = accounts_[thread];
  // No other wake-up has come, so the early one was for this wait.
  if (const auto early = std::exchange(account.early_wake_up, std::nullopt);
      early && account.activity == Activity::Waiting && account.since - early->time < kLongestWayToSleep)
    change(account, *early);
  change(account, {time, thread, Activity::Running});
}

void SwitchNormalizer::preempted(ThreadId thread, Timestamp time) {
  change(accounts_[thread], {time, thread, Activity::Runnable});
}

void SwitchNormalizer::blocked(ThreadId thread, Timestamp time) {
  Account& account = accounts_[thread];
  change(account, {time, thread, Activity::Waiting});
  if (auto wait = std::exchange(account.coming_wait, std::nullopt)) {
    waits_.emplace_back(account.since, std::move(*wait));
    account.has_stack_from_switch = true;
  }
}

void SwitchNormalizer::woken(ThreadId thread, Timestamp time, Waker waker) {
  // A thread wakes those that join it a moment after its end has been reported.
  if (const auto end = ended_at_.find(waker.thread); end != ended_at_.end())
    time = std::min(time, end->second);
  Account& account = accounts_[thread];
  const Switch wake_up{time, thread, Activity::Runnable, waker};
  if (account.activity == Activity::Waiting) change(account, wake_up);
  if (account.activity == Activity::Running) account.early_wake_up = wake_up;
}

void SwitchNormalizer::lost(ThreadId thread, Timestamp time) {
  change(accounts_[thread], {time, thread, Activity::Unknown});
}

void SwitchNormalizer::ended(ThreadId thread, Timestamp time) {
  accounts_.erase(thread);
  ended_at_.try_emplace(thread, time);
}

bool SwitchNormalizer::seen(Timestamp time, WaitSeen wait) {
  const auto found = accounts_.find(wait.thread);
  if (found == accounts_.end()) return false;
  Account& account = found->second;
  if (account.activity != (wait.by_polling ? Activity::Waiting : Activity::Running) || time < account.since)
    return false;
  if (!wait.by_polling) {
    account.coming_wait = std::move(wait);
    return true;
  }
  // If it only completes a stack, then the wait would have been seen however short it was.
  wait.by_polling = !account.has_stack_from_switch;
  account.early_wake_up.reset();
  waits_.emplace_back(time, std::move(wait));
  return true;
}

void SwitchNormalizer::flush(EventBuffer& events, Timestamp now) {
  if (!switches_.empty()) events.add(now, ThreadsSwitched{std::exchange(switches_, {})});
  for (auto& [time, wait] : waits_) events.add(time, std::move(wait));
  waits_.clear();
  std::erase_if(ended_at_, [now](const auto& entry) { return now - entry.second > kLongestExit; });
}

}  // namespace rsvp
