#include <gmock/gmock.h>
#include <sys/ptrace.h>

#include <iostream>

#include "arm64/kernel/waiter.h"
#include "platform/linux/ptrace/tracee.h"
#include "platform/process/threads.h"
#include "platform/sources/pause.h"
#include "system/support/child.h"

namespace rsvp::test {
namespace {

int next_stop_of(Tid tid) {
  siginfo_t news{};
  waitid(P_PID, static_cast<id_t>(tid.value), &news, WEXITED | __WALL);
  EXPECT_TRUE(is_stop(news));
  return news.si_status;
}

int stop_now(Tid tid) {
  ptrace(PTRACE_SEIZE, tid.value, nullptr, nullptr);
  ptrace(PTRACE_INTERRUPT, tid.value, nullptr, nullptr);
  return next_stop_of(tid);
}

// Between the end of a handler and the instruction after the wait that it has interrupted.
int stop_after_handler(Tid tid) {
  ptrace(PTRACE_SEIZE, tid.value, nullptr, nullptr);
  kill(tid.value, SIGUSR1);
  EXPECT_EQ(next_stop_of(tid), SIGUSR1);
  // Into sigreturn, and out of it.
  for (const long signal : {SIGUSR1, 0}) {
    ptrace(PTRACE_SYSCALL, tid.value, nullptr, signal);
    next_stop_of(tid);
  }
  ptrace(PTRACE_INTERRUPT, tid.value, nullptr, nullptr);
  ptrace(PTRACE_CONT, tid.value, nullptr, nullptr);
  return next_stop_of(tid);
}

Suspender::Stop repair_and_release(Tid tid, int stop) {
  return Tracee(tid, stop).read_and_repair().value();
}

// False if the pause has owned up to breaking the wait off.
bool while_paused(Tid tid, const std::function<void()>& action) {
  const Process process({tid.value});
  std::atomic<bool> broke_off = false;
  const Pause pause(
      process, [&](Pause::Notice news) { broke_off = broke_off || news == Pause::Notice::BrokeOffTransfer; });
  // Once repaired, the thread stands before its svc instruction.
  ThreadProbe probe(process, tid);
  EXPECT_TRUE(eventually([&] {
    const auto thread = probe.copy_while_blocked({});
    std::uint32_t word = 0;
    if (thread)
      process.read_memory(tid, {thread->registers[Pc]}, std::as_writable_bytes(std::span(&word, 1)));
    return word == 0xd4000001 || broke_off;
  }));
  action();
  return !broke_off;
}

bool kernel_tells_first_argument() {
  const Waiter waiter(FragileWait::ForSignal, Handler::None);
  const Tracee held(waiter.tid(), stop_now(waiter.tid()));
  return StoppedCall::read(waiter.tid()).value().first_argument() != UINT64_MAX;
}

class Repair : public testing::TestWithParam<FragileWait> {
 protected:
  static void SetUpTestSuite() {
    std::cout << "This kernel " << (kernel_tells_first_argument() ? "tells" : "hides")
              << " first arguments.\n";
  }

  static bool is_epoll() {
    return GetParam() == FragileWait::Epoll || GetParam() == FragileWait::EpollWithMask;
  }
  static bool survives_stop() { return is_epoll() || kernel_tells_first_argument(); }
  static bool survives_pause() { return survives_stop() || GetParam() == FragileWait::ForSignal; }
};

std::string name_of_wait(const testing::TestParamInfo<FragileWait>& run) {
  return std::array{"Epoll", "EpollWithMask", "SocketWithTimeout", "ForSignal"}.at(run.index);
}

INSTANTIATE_TEST_SUITE_P(, Repair,
                         testing::Values(FragileWait::Epoll, FragileWait::EpollWithMask,
                                         FragileWait::SocketWithTimeout, FragileWait::ForSignal),
                         name_of_wait);

TEST_P(Repair, IsNeeded) {
  Waiter waiter(GetParam(), Handler::None);
  Tracee(waiter.tid(), stop_now(waiter.tid())).release();
  EXPECT_EQ(waiter.finish(), Ending::InterruptedForNothing);
}

TEST_P(Repair, HidesAStopOrOwnsUp) {
  Waiter waiter(GetParam(), Handler::None);
  const Suspender::Stop stop = repair_and_release(waiter.tid(), stop_now(waiter.tid()));
  EXPECT_TRUE(stop.in_system_call);
  EXPECT_EQ(stop.broke_off_transfer, !survives_stop());
  EXPECT_EQ(waiter.finish(), survives_stop() ? Ending::ByEvent : Ending::InterruptedForNothing);
}

TEST_P(Repair, OutlivesTheTracer) {
  Waiter waiter(GetParam(), Handler::None);
  const pid_t tracer = fork();
  if (tracer == 0) {
    Tracee held(waiter.tid(), stop_now(waiter.tid()));
    held.read_and_repair();
    raise(SIGKILL);
  }
  waitpid(tracer, nullptr, 0);
  EXPECT_EQ(waiter.finish(), survives_stop() ? Ending::ByEvent : Ending::InterruptedForNothing);
}

TEST_P(Repair, BesideAHandlerIsMadeForEpollAndElseOwnedUpTo) {
  Waiter waiter(GetParam(), Handler::OnOwnStack);
  EXPECT_EQ(repair_and_release(waiter.tid(), stop_now(waiter.tid())).broke_off_transfer, !is_epoll());
  EXPECT_EQ(waiter.finish(), is_epoll() ? Ending::ByEvent : Ending::InterruptedForNothing);
}

TEST_P(Repair, LeavesAWaitThatAHandlerHasEnded) {
  for (const Handler handler : {Handler::OnOwnStack, Handler::OnAlternateStack}) {
    Waiter waiter(GetParam(), handler);
    const Suspender::Stop stop = repair_and_release(waiter.tid(), stop_after_handler(waiter.tid()));
    EXPECT_EQ(static_cast<long>(stop.registers[X0]), -EINTR);
    if (handler == Handler::OnOwnStack) {
      EXPECT_FALSE(stop.broke_off_transfer);
    }
    // docs/arm64.md: nothing tells this case from a stop's own interruption.
    const bool is_mistaken = handler == Handler::OnAlternateStack && GetParam() == FragileWait::Epoll &&
                             !kernel_tells_first_argument();
    EXPECT_EQ(waiter.finish(), is_mistaken ? Ending::ByEventAfterHandler : Ending::ByHandler);
  }
}

TEST_P(Repair, HidesAPauseEvenBesideAHandlerOrOwnsUp) {
  Waiter waiter(GetParam(), Handler::OnAlternateStack);
  EXPECT_EQ(while_paused(waiter.tid(), [] {}), survives_pause());
  EXPECT_EQ(waiter.finish(), survives_pause() ? Ending::ByEvent : Ending::InterruptedForNothing);
}

TEST_P(Repair, LetsASignalDuringAPauseEndTheWait) {
  Waiter waiter(GetParam(), Handler::OnOwnStack);
  while_paused(waiter.tid(), [&] { kill(waiter.tid().value, SIGUSR1); });
  EXPECT_EQ(waiter.finish(), Ending::ByHandler);
}

}  // namespace
}  // namespace rsvp::test
