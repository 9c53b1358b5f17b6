#include "platform/process/threads.h"

#include "macos/simulation/mac_test.h"
#include "platform/process/blocking_call.h"
#include "platform/process/namespaces.h"

namespace rsvp::simulation {
namespace {

using namespace testing;
using namespace std::chrono_literals;
using Doing = MacThread::Doing;
using MacThreads = MacTest;
using MacResources = MacTest;

TEST_F(MacThreads, HaveNamesStatesAndClocksUntilTheyEnd) {
  const Tid tid = add_thread(Doing::Waiting);
  mac().threads[0].cpu_time = 2500ms;
  const Process process(kTargetPid);
  process.threads();
  ThreadProbe probe(process, tid);
  EXPECT_EQ(probe.clock()->cpu_time, 2500ms);
  EXPECT_EQ(probe.status()->name, "game");
  EXPECT_EQ(probe.status()->state, ThreadState::Sleeping);

  mac().threads[0].name = std::string(64, 'n');
  mac().threads[0].doing = Doing::Paging;
  EXPECT_EQ(probe.status()->name, std::string(64, 'n'));
  EXPECT_EQ(probe.status()->state, ThreadState::DiskWait);
  ++mac().shared->suspensions[0];
  EXPECT_EQ(probe.status()->state, ThreadState::Stopped);

  mac().threads[0].doing = Doing::Ended;
  process.threads();
  EXPECT_FALSE(probe.clock() || probe.status() || ThreadProbe(process, tid).clock());
}

TEST_F(MacThreads, OneWhoseClockStandsStillIsQueued) {
  const Tid tid = add_thread(Doing::Queued);
  const Process process(kTargetPid);
  process.threads();
  ThreadProbe probe(process, tid);
  const auto place = [&] { return probe.place(*probe.clock()); };
  EXPECT_TRUE(eventually([&] { return place() == ThreadProbe::Place::Queued; }));
  mac().threads[0].cpu_time += 1ms;
  EXPECT_EQ(place(), ThreadProbe::Place::OnCpu);
  mac().threads[0].doing = Doing::Waiting;
  EXPECT_EQ(place(), ThreadProbe::Place::Blocked);
}

TEST_F(MacThreads, AWaitIsCopiedWithoutASuspensionAndOnlyIfItLasts) {
  const Image image = program();
  map_image(mac().memory, image);
  const Tid tid = add_thread(Doing::Waiting, image.in_call(0));
  const Process process(kTargetPid);
  process.threads();
  std::vector<std::byte> room(64 << 10);
  for (const long number : {305, -47}) {
    set_system_call(mac().threads[0].registers, number);
    const auto blocked = ThreadProbe(process, tid).copy_while_blocked(room);
    ASSERT_TRUE(blocked);
    EXPECT_EQ(blocked->system_call, number);
    EXPECT_EQ(blocked->stack.size(), 0x1000);  // to the stack's top
  }
  EXPECT_EQ(calls_of("thread_suspend") + calls_of("task_suspend2"), 0);

  mac().around_call = [](std::string_view call, bool) {
    if (call == "vm_read_overwrite") mac().threads[0].cpu_time += 3us;
  };
  EXPECT_FALSE(ThreadProbe(process, tid).copy_while_blocked(room));
}

TEST_F(MacThreads, WaitsHaveKinds) {
  Registers registers;
  registers.set(kArgumentRegisters[0], 5);
  const auto kind = [&](long number, bool is_uninterruptible = false) {
    return meaning_of_call(number, registers, is_uninterruptible).kind;
  };
  EXPECT_EQ(kind(305), WaitKind::Lock);
  EXPECT_EQ(kind(-47), WaitKind::Event);
  EXPECT_EQ(kind(334), WaitKind::Sleep);
  EXPECT_EQ(kind(230), WaitKind::Sleep);  // poll, of no descriptors
  EXPECT_EQ(kind(93), WaitKind::Event);
  EXPECT_EQ(kind(3, true), WaitKind::Disk);
  EXPECT_EQ(meaning_of_call(3, registers, false).descriptor, 5);

  mac().files = {{0, PROX_FDTYPE_VNODE}, {1, PROX_FDTYPE_PIPE}, {5, PROX_FDTYPE_SOCKET}};
  const Process process(kTargetPid);
  EXPECT_EQ(wait_kind_of_descriptor(process, {}, 0), WaitKind::Event);
  EXPECT_EQ(wait_kind_of_descriptor(process, {}, 5), WaitKind::Stream);
  for (const int closed : {-1, 3, INT32_MAX})
    EXPECT_EQ(wait_kind_of_descriptor(process, {}, closed), WaitKind::Unknown);
}

TEST_F(MacThreads, AreFoundByTheBitsThatAMarkHas) {
  add_thread();
  const Process process(kTargetPid);
  InnerTids tids(process);
  const Tid late = add_thread();
  EXPECT_EQ(tids.outer({1}, monotonic_now()), late);
  EXPECT_EQ(tids.outer({7}, monotonic_now()), Tid{});
}

TEST_F(MacResources, ComeFromTheTaskAndItsUsage) {
  add_thread(Doing::Waiting);
  mac().events = {.faults = 100, .cow_faults = 30, .syscalls_mach = 7, .syscalls_unix = 11};
  mac().target().usage = {24'000'000, 12'000'000, 8, 1 << 20, 512, 1024};
  const Process process(kTargetPid);
  const Resources resources = *process.resources();
  EXPECT_EQ(resources.user_time, 1s);  // at the 24 MHz of Apple's CPUs
  EXPECT_EQ(resources.cpu_time, 1500ms);
  EXPECT_EQ(process.cpu_time(), 1500ms);
  EXPECT_EQ(resources.resident_bytes, 1 << 20);
  EXPECT_EQ(resources.page_ins, 8);
  EXPECT_EQ(resources.minor_faults, 92);
  EXPECT_EQ(resources.copy_on_write_faults, 30);
  EXPECT_EQ(resources.threads, 1);
  EXPECT_THAT(*resources.io, FieldsAre(512, 1024, 0, 0, 0, 0, true));
  EXPECT_THAT(*resources.system_calls, FieldsAre(18, 0, 7));

  mac().timebase = {1, 1};
  EXPECT_EQ(process.cpu_time(), 36ms);
}

TEST_F(MacResources, CountsWrapStartAgainOrBecomeUnknown) {
  const Process process(kTargetPid);

  const auto calls_at = [&](std::uint32_t raw) -> std::optional<std::uint64_t> {
    mac().events.syscalls_unix = static_cast<integer_t>(raw);
    const auto count = process.resources()->system_calls;
    return count ? std::optional(count->calls) : std::nullopt;
  };
  EXPECT_EQ(calls_at(0xffff'fff0), 0xffff'fff0);
  EXPECT_EQ(calls_at(0x100), 0x1'0000'0100);
  EXPECT_EQ(calls_at(0x10), 0x1'0000'0110);
  EXPECT_EQ(calls_at(INT32_MAX), std::nullopt);
}

TEST_F(MacResources, OutlastTheExitUntilTheProcessIsCollected) {
  mac().events.faults = 100;
  const Process process(kTargetPid);
  process.resources();
  mac().target().usage.ri_user_time = 48'000'000;
  mac().exit(0);
  EXPECT_EQ(process.resources()->cpu_time, 2s);
  EXPECT_EQ(process.resources()->minor_faults, 100);
  mac().processes.clear();
  EXPECT_FALSE(process.resources());
}

}  // namespace
}  // namespace rsvp::simulation
