#include "capture/waits/thread_dump.h"

#include <thread>

#include "capture/waits/blocked_stacks.h"
#include "platform/process/awaited.h"

namespace rsvp {
namespace {

constexpr std::size_t kFirstDumpedBytes = 64U << 10U;
// A thread that runs is looked at again, since most soon block.
constexpr int kLooksAtRunningThread = 3;
constexpr Duration kTimeBetweenLooks = std::chrono::milliseconds(1);

class ThreadDump {
 public:
  ThreadDump(ProcessContext& process, WaitKinds& kinds, WaitObjects& objects, LockWatcher& locks)
      : process_(process), kinds_(kinds), objects_(objects), locks_(locks) {}

  // False if it is worth another look.
  bool read(Tid tid, bool is_last_look) {
    const auto probe = process_.process.probe(tid);
    const auto status = probe->status();
    if (!status) return true;
    const Timestamp now = process_.sources.now();
    const ThreadId id = process_.threads.identify(now, tid, {}, ThreadName{status->name, now});
    for (std::size_t bytes = kFirstDumpedBytes;; bytes *= 2) {
      const auto thread = probe->copy_while_blocked({room_.get(), bytes});
      if (!thread) break;
      auto stack = process_.stacks.resolve(now, tid, raw_stack_of(*thread), StackOrigin::Blocked);
      if (!stack) break;
      const StackEnd end = stack->end;
      if (end == StackEnd::CopyTooShort && thread->stack.size() == bytes && bytes < kMaxBlockedStackBytes)
        continue;
      const WaitKind kind = kinds_.of_blocked(process_.process, tid, *thread, stack->frames);
      process_.events.add(now, ThreadRead{id, thread->state});
      process_.events.add(now, ThreadSeenBlocked{id, std::move(stack->frames), end, kind,
                                                 stack->awaited_gil ? ObjectId{} : object_of(tid, *thread)});
      return true;
    }
    if (!is_last_look) return false;
    process_.events.add(now, ThreadRead{id, status->state});
    process_.events.add(now, ThreadSeenBlocked{id});
    return true;
  }

 private:
  ObjectId object_of(Tid tid, const BlockedThread& thread) {
    if (!thread.system_call) return {};
    if (lock_call_of(*thread.system_call, thread.registers))
      locks_.note_wait(process_.process.pid(), tid, thread.time);
    return objects_.of_call(process_, tid, *thread.system_call, thread.registers, nullptr);
  }

  ProcessContext& process_;
  WaitKinds& kinds_;
  WaitObjects& objects_;
  LockWatcher& locks_;
  // Only the pages that a copy has reached take up memory.
  std::unique_ptr<std::byte[]> room_ = std::make_unique_for_overwrite<std::byte[]>(kMaxBlockedStackBytes);
};

}  // namespace

void read_all_threads(ProcessContext& process, WaitKinds& kinds, WaitObjects& objects, LockWatcher& locks) {
  ThreadDump dump(process, kinds, objects, locks);
  std::vector<Tid> left = process.process.threads();
  for (int look = 1; look <= kLooksAtRunningThread && !left.empty(); ++look) {
    if (look > 1) std::this_thread::sleep_for(kTimeBetweenLooks);
    std::erase_if(left, [&](Tid tid) { return dump.read(tid, look == kLooksAtRunningThread); });
  }
}

}  // namespace rsvp
