#include "analysis/wording/lock_wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/wording/path_wording.h"
#include "analysis/wording/process_wording.h"
#include "analysis/wording/wording.h"

namespace rsvp {

std::string lock_name(const Snapshot& snapshot, const LockWait& wait) {
  if (wait.kind != LockKind::Join) return wait.lock.empty() ? "a file" : wait.lock;
  if (wait.holders.size() > 1) return "the end of a child process";
  return "the end of " +
         (wait.holders.empty() ? "a thread" : thread_name(snapshot, wait.holders.front(), wait.thread));
}

std::string lock_text(const Snapshot& snapshot, const LockWait& wait) {
  constexpr std::array<std::string_view, 5> kKinds{"mutex ", "rwlock ", "", "the lock on ", ""};
  return std::string(kKinds.at(static_cast<std::size_t>(wait.kind))) + lock_name(snapshot, wait);
}

std::string awaited_text(const Snapshot& snapshot, const LockWait& wait) {
  std::string text = lock_text(snapshot, wait);
  if (wait.kind != LockKind::Join && !wait.holders.empty()) {
    const ProcessRecord* process = snapshot.find_process_of(wait.holders.front());
    const std::string holder = wait.holders == std::vector{wait.thread} ? "it"
                               : wait.kind == LockKind::File && process != nullptr
                                   ? process_title(*process)
                                   : thread_name(snapshot, wait.holders.front(), wait.thread);
    text += fmt::format(", which {} holds{}", holder,
                        holder == "it"                     ? " itself"
                        : wait.kind == LockKind::WriteLock ? " for writing"
                                                           : "");
  }
  if (!wait.has_timeout) return text;
  return text + (wait.kind == LockKind::File ? ", perhaps until an alarm" : ", with a timeout");
}

std::vector<std::string> locks_held_by(const Snapshot& snapshot, const Deadlock& deadlock, ThreadId thread) {
  std::vector<std::string> names;
  const auto add = [&](const LockWaiter& waiter) {
    if (waiter.kind == LockKind::Join || std::ranges::count(waiter.holders, thread) == 0 ||
        snapshot.find_process_of(thread) != snapshot.find_process_of(waiter.holders.front()))
      return;
    if (std::string name = lock_name(snapshot, waiter); std::ranges::count(names, name) == 0)
      names.push_back(std::move(name));
  };
  std::ranges::for_each(deadlock.cycle, add);
  std::ranges::for_each(deadlock.blocked, add);
  return names;
}

std::string own_call_text(const Snapshot& snapshot, StackId stack) {
  const SourceFrame caller = call_place_of(snapshot, source_frames_of(snapshot, stack)).caller;
  if (!caller.function) return {};
  const std::string line = line_text(snapshot, caller);
  return snapshot[caller.function].name + (line.empty() ? "" : " (" + line + ")");
}

std::string waiter_text(const Snapshot& snapshot, const LockWaiter& waiter) {
  const std::string place = own_call_text(snapshot, waiter.stack);
  return fmt::format("{} waits {}for {}", thread_name(snapshot, waiter.thread),
                     place.empty() ? "" : "in " + place + ' ', awaited_text(snapshot, waiter));
}

std::string deadlock_title(const Deadlock& deadlock) {
  return deadlock.is_certain ? "Deadlock" : "Possible deadlock";
}

std::string deadlock_text(const Deadlock& deadlock) {
  const bool is_one = deadlock.cycle.size() == 1;
  std::string text = is_one ? "1 thread waits for itself"
                            : count_text(deadlock.cycle.size()) + " threads wait for each other";
  if (!deadlock.is_certain) text += ", unless another is meant to unlock its mutex";
  if (deadlock.blocked.empty()) return text;
  return fmt::format("{}, and {}{} more {} stuck behind {}", text,
                     deadlock.cycle.size() + deadlock.blocked.size() >= kMostLockWaits ? "at least " : "",
                     count_text(deadlock.blocked.size()), deadlock.blocked.size() == 1 ? "is" : "are",
                     is_one ? "it" : "them");
}

std::string contention_text(const Snapshot& snapshot, const ContendedLock& lock) {
  const std::string place = own_call_text(snapshot, lock.waits_in);
  return fmt::format("Threads waited {} for {}, in {}{}", duration_text(lock.waited),
                     lock.lock.empty() ? "a lock" : lock.lock, counted(lock.waits, "wait"),
                     place.empty() ? "" : (lock.lock.empty() ? " in " : ", mostly in ") + place);
}

std::string_view holders_heading(const ContendedLock& lock) {
  if (lock.holders.empty()) return "Who held it is unknown.";
  return lock.is_inferred ? "It was probably held by:" : "It was held by:";
}

std::string holder_text(const Snapshot& snapshot, const LockHolder& holder) {
  const std::string line = line_text(snapshot, line_of(snapshot, holder.doing));
  return fmt::format("{}, {}{}", holder.threads, step_text(snapshot, holder.doing),
                     line.empty() ? "" : " at " + line);
}

std::string contention_sentences(const Snapshot& snapshot, const ContendedLock& lock) {
  if (lock.holders.empty())
    return fmt::format("{}. {}", contention_text(snapshot, lock), holders_heading(lock));
  const LockHolder& main = lock.holders.front();
  return fmt::format("{}. For {:.0f}% of that it was {}held by {}.", contention_text(snapshot, lock),
                     main.share * 100, lock.is_inferred ? "probably " : "", holder_text(snapshot, main));
}

bool is_much_contended(const Snapshot& snapshot, const ContendedLock& lock) {
  return lock.waited >=
         std::max<Duration>(std::chrono::milliseconds(10), (snapshot.now - snapshot.start) / 20);
}

}  // namespace rsvp
