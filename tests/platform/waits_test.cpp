#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <sys/syscall.h>

#include "platform/linux/perf/perf_plan.h"
#include "platform/process/blocking_call.h"

namespace rsvp {
namespace {

using namespace std::literals;

TEST(BlockingCall, IsReadFromTheCodeOnlyWhereThatTells) {
  const auto call_in = [](std::string_view code) {
    return system_call_made_by(std::as_bytes(std::span(code)));
  };
  EXPECT_EQ(call_in("\x31\xc0\x0f\x05"sv), SYS_read);
  EXPECT_EQ(call_in("\xb8\xca\0\0\0\x41\xb8\x07\0\0\0\x0f\x05"sv), SYS_futex);
  EXPECT_EQ(call_in("\xb8\0\0\0\0\x48\x89\xf8\x0f\x05"sv), std::nullopt);
  EXPECT_EQ(call_in("\xb8\xca\0\0\0\x90\x90"sv), std::nullopt);
}

TEST(BlockingCall, IsOnDiskWhenUninterruptibleUnlessTheCallSaysOtherwise) {
  Registers registers;
  registers.set(Rdi, 5);
  EXPECT_EQ(meaning_of_call(SYS_read, registers, false).descriptor, 5);
  EXPECT_EQ(meaning_of_call(SYS_read, registers, true).kind, WaitKind::Disk);
  EXPECT_EQ(meaning_of_call(SYS_vfork, registers, true).kind, WaitKind::Other);
  EXPECT_EQ(meaning_of_call(std::nullopt, registers, false).kind, WaitKind::Unknown);
}

TEST(WaitPlan, GivesWayToSamplingFor2000ThreadsOn64Cpus) {
  EXPECT_EQ(plan_waits({.cpus = 64, .descriptors = 1024, .locked_bytes = 33U << 20U}, 2000).event_sets, 0U);

  const WaitPlan laptop =
      plan_waits({.cpus = 16, .descriptors = 65536, .locked_bytes = (16 * 516 + 8192) << 10}, 100);
  EXPECT_GT(laptop.switch_ring_bytes, 0U);
  EXPECT_GT(laptop.failure_ring_bytes, 0U);
}

RC_GTEST_PROP(WaitPlan, StaysWithinItsShare, ()) {
  const auto cpus = *rc::gen::inRange(1U, 129U);
  const Budget limits{cpus, *rc::gen::inRange<std::size_t>(64, 65537),
                      *rc::gen::inRange<std::size_t>(0, 1U << 30U)};
  const auto threads = *rc::gen::inRange<std::size_t>(1, 200);
  const WaitPlan plan = plan_waits(limits, threads);
  std::size_t descriptors = 0;
  std::size_t bytes = 0;
  for (const std::size_t ring : {plan.switch_ring_bytes, plan.failure_ring_bytes}) {
    if (ring == 0) continue;
    RC_ASSERT(plan.event_sets >= threads);
    descriptors += cpus * (plan.event_sets + 1);
    bytes += cpus * (ring + 4096);
  }
  RC_ASSERT(descriptors <= share_beside_sampling(limits).descriptors);
  RC_ASSERT(bytes <= share_beside_sampling(limits).ring_bytes_in_all);
}

}  // namespace
}  // namespace rsvp
