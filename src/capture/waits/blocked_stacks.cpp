#include "capture/waits/blocked_stacks.h"

#include <algorithm>

namespace rsvp {
namespace {

// Younger waits are many, and likely to end before they have been copied. A few are tried all the same, or a
// program that has only such waits would show no stack at all.
constexpr Duration kMinWaitAge = std::chrono::milliseconds(1);
constexpr Duration kMinWaitAgeOnLowBudget = std::chrono::milliseconds(20);
constexpr std::size_t kMaxCopiesAtOnce = 64;
constexpr double kShareLeftForYoungWaits = 0.9;
constexpr int kMaxCopiesPerWait = 4;
constexpr std::size_t kBlockedCopyGrowth = 8;
constexpr double kBytesPerToken = 128 << 10;

}  // namespace

void BlockedStacks::note(const SwitchRecord& record) {
  if (record.kind == SwitchRecord::Kind::Woken) return;
  Watched& thread = threads_[record.tid];
  stop_wanting(thread);
  if (record.kind == SwitchRecord::Kind::Ended) {
    threads_.erase(record.tid);
  } else if (record.kind == SwitchRecord::Kind::Blocked) {
    thread.pid = record.pid;
    thread.blocked_at = record.time;
    thread.attempts = 0;
    thread.registers.reset();
    if (record.lacks_stack) want(record.tid, thread);
  } else {
    thread.ran_at = record.time;
    thread.blocked_at.reset();
  }
}

// A wait that has only just begun is the youngest. One that is wanted again keeps its claim.
void BlockedStacks::want(Tid tid, Watched& thread) {
  if (thread.wanted) return;
  const bool is_youngest = wanted_.empty() || threads_.at(wanted_.back()).blocked_at <= thread.blocked_at;
  thread.wanted = wanted_.insert(is_youngest ? wanted_.end() : wanted_.begin(), tid);
}

void BlockedStacks::stop_wanting(Watched& thread) {
  if (const auto place = std::exchange(thread.wanted, std::nullopt)) wanted_.erase(*place);
}

BlockedStacks::Watched* BlockedStacks::still_in_wait(Tid tid, Timestamp time) {
  const auto thread = threads_.find(tid);
  const bool is_so = thread != threads_.end() && thread->second.blocked_at && thread->second.ran_at <= time;
  return is_so ? &thread->second : nullptr;
}

void BlockedStacks::try_again(Tid tid, Timestamp time, bool needs_more, const Registers& registers) {
  // Its next wait is likely to be as deep.
  if (const auto thread = threads_.find(tid); thread != threads_.end() && needs_more)
    thread->second.copy_bytes =
        std::min(kMaxBlockedStackBytes, thread->second.copy_bytes * kBlockedCopyGrowth);
  Watched* thread = still_in_wait(tid, time);
  if (thread == nullptr || thread->attempts >= kMaxCopiesPerWait) return;
  if (registers.knows(kFramePointer)) thread->registers = registers;
  want(tid, *thread);
}

void BlockedStacks::copy_due(Timestamp now) {
  budget_.update(now);
  const Duration least_age = is_short_of_time() ? kMinWaitAgeOnLowBudget : kMinWaitAge;
  std::vector<Tid> due;
  std::vector<Tid> young;
  for (auto next = wanted_.begin(); next != wanted_.end() && due.size() < kMaxCopiesAtOnce; ++next)
    (now - *threads_.at(*next).blocked_at >= least_age ? due : young).push_back(*next);

  if (!young.empty() && budget_.share_left() > kShareLeftForYoungWaits)
    due.insert(due.begin(), young[young_turn_++ % young.size()]);
  for (const Tid tid : due) {
    if (budget_.share_left() > 0) copy(tid, threads_.at(tid));
  }
}

void BlockedStacks::copy(Tid tid, Watched& thread) {
  // Only the pages that a copy has reached take up memory.
  if (!buffer_) buffer_ = std::make_unique_for_overwrite<std::byte[]>(kMaxBlockedStackBytes);
  // A new process is known only from the next collection on.
  const Process* process = processes_.find(thread.pid);
  if (process == nullptr) {
    if (++thread.attempts >= kMaxCopiesPerWait) stop_wanting(thread);
    return;
  }
  stop_wanting(thread);
  ++thread.attempts;
  auto blocked = process->probe(tid)->copy_while_blocked({buffer_.get(), thread.copy_bytes});
  budget_.spend(1 + (blocked ? static_cast<double>(blocked->stack.size()) / kBytesPerToken : 0));
  if (!blocked) {
    // It may not have been fully asleep yet.
    if (thread.attempts == 1) want(tid, thread);
    ++failures_;
    return;
  }
  has_succeeded_ = true;
  if (const auto& known = thread.registers;
      known && (*known)[kStackPointer] == blocked->registers[kStackPointer] &&
      (*known)[kInstructionPointer] == blocked->registers[kInstructionPointer])
    blocked->registers = *known;
  Copy& copy = copies_.emplace_back(Copy{thread.pid,
                                         tid,
                                         *blocked,
                                         {blocked->stack.begin(), blocked->stack.end()},
                                         blocked->stack.size() == thread.copy_bytes});
  copy.thread.stack = copy.bytes;
}

bool BlockedStacks::has_only_failed() const {
  return failures_ > 0 && !has_succeeded_;
}

}  // namespace rsvp
