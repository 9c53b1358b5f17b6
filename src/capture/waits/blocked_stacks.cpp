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
constexpr std::size_t kMaxBlockedStackBytes = 8U << 20U;
constexpr std::size_t kBlockedCopyGrowth = 8;
constexpr double kBytesPerToken = 128 << 10;

}  // namespace

void BlockedStacks::note(const SwitchRecord& record) {
  if (record.kind == SwitchRecord::Kind::Ended) {
    threads_.erase(record.tid);
  } else if (record.kind == SwitchRecord::Kind::Blocked) {
    Watched& thread = threads_[record.tid];
    thread.pid = record.pid;
    thread.blocked_at = record.time;
    thread.attempts = 0;
    thread.registers.reset();
    thread.is_wanted = false;
    if (record.lacks_stack) want(record.tid, thread);
  } else if (record.kind != SwitchRecord::Kind::Woken) {
    Watched& thread = threads_[record.tid];
    thread.ran_at = record.time;
    thread.blocked_at.reset();
    thread.is_wanted = false;
  }
}

void BlockedStacks::want(Tid tid, Watched& thread) {
  thread.is_wanted = true;
  if (!std::exchange(thread.is_listed, true)) listed_.push_back(tid);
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
  std::vector<std::pair<Timestamp, Tid>> due;
  std::vector<Tid> young;
  std::erase_if(listed_, [&](Tid tid) {
    const auto found = threads_.find(tid);
    if (found == threads_.end()) return true;
    Watched& thread = found->second;
    const Duration least_age = is_short_of_time() ? kMinWaitAgeOnLowBudget : kMinWaitAge;
    if (thread.is_wanted && now - *thread.blocked_at >= least_age) {
      due.emplace_back(*thread.blocked_at, tid);
    } else if (thread.is_wanted) {
      young.push_back(tid);
    }
    thread.is_listed = thread.is_wanted;
    return !thread.is_wanted;
  });
  std::ranges::sort(due);
  due.resize(std::min(due.size(), kMaxCopiesAtOnce));

  if (!young.empty() && budget_.share_left() > kShareLeftForYoungWaits) {
    const Tid tid = young[young_turn_++ % young.size()];
    copy(tid, threads_[tid]);
  }
  for (const auto& [blocked_at, tid] : due) {
    if (budget_.share_left() > 0) copy(tid, threads_[tid]);
  }
}

void BlockedStacks::copy(Tid tid, Watched& thread) {
  // Only the pages that a copy has reached take up memory.
  if (!buffer_) buffer_ = std::make_unique_for_overwrite<std::byte[]>(kMaxBlockedStackBytes);
  // A new process is known only from the next collection on.
  const Process* process = processes_.find(thread.pid);
  if (process == nullptr) {
    thread.is_wanted = ++thread.attempts < kMaxCopiesPerWait;
    return;
  }
  thread.is_wanted = false;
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
