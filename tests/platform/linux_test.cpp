#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <bit>

#include "platform/linux/perf/perf_plan.h"
#include "platform/linux/proc/cpu_presence.h"
#include "platform/linux/proc/maps.h"
#include "platform/linux/proc/procfs.h"
#include "platform/linux/proc/refusal.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

TEST(Procfs, ANameCannotForgeTheFieldsAfterIt) {
  const auto stat =
      procfs::parse_stat("7 (a) Z 9 (b\n) S 1 7 7 0 -1 4194304 120 0 3 0 250 50 0 0 20 0 4 0 9876 0 0");
  ASSERT_TRUE(stat);
  EXPECT_EQ(stat->name, "a) Z 9 (b\n");
  EXPECT_EQ(stat->state, ThreadState::Sleeping);
  EXPECT_EQ(stat->minor_faults, 120U);
  EXPECT_EQ(stat->user_time, 2500ms);
  EXPECT_EQ(stat->threads, 4U);
  EXPECT_EQ(stat->started_at_tick, 9876U);
  EXPECT_FALSE(procfs::parse_stat("7 (cut) S 1"));
}

TEST(Procfs, AFieldMustStartItsLine) {
  EXPECT_EQ(procfs::field("Name:\tState: R\nState:\tS (sleeping)\n", "State"), "S (sleeping)");
  EXPECT_EQ(procfs::field("cancelled_write_bytes: 1\nwrite_bytes: 2\n", "write_bytes"), "2");
}

TEST(Procfs, MapsKeepSpacesInPathsAndTellKindsApart) {
  const auto lines = procfs::parse_maps(
      "1000-3000 r-xp 00002000 fe:00 77     /my (größe) dir/lib a.so (deleted)\n"
      "5000-6000 rwxp 00000000 00:00 0 \n"
      "7000-8000 r-xp 00000000 00:00 0      [vdso]\n");
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_EQ(procfs::to_code_mapping(lines[0]), (CodeMapping{{{0x1000}, {0x3000}},
                                                            CodeMapping::Kind::File,
                                                            0x2000,
                                                            77,
                                                            "/my (größe) dir/lib a.so",
                                                            lines[0].device}));
  EXPECT_EQ(procfs::to_code_mapping(lines[1]).kind, CodeMapping::Kind::Anonymous);
  EXPECT_EQ(procfs::to_code_mapping(lines[2]).kind, CodeMapping::Kind::Kernel);
}

TEST(Procfs, AListOfCpusCanHaveGaps) {
  EXPECT_THAT(procfs::parse_cpu_list("0\n"), testing::ElementsAre(0));
  EXPECT_THAT(procfs::parse_cpu_list("1-3,8,126-127\n"), testing::ElementsAre(1, 2, 3, 8, 126, 127));
  EXPECT_THAT(procfs::parse_cpu_list("\n"), testing::IsEmpty());
}

TEST(Procfs, AClockOffsetCanBeNegative) {
  EXPECT_EQ(procfs::parse_monotonic_offset("monotonic       86400         0\nboottime 5 0\n"), 24h);
  EXPECT_EQ(procfs::parse_monotonic_offset("monotonic          -2 500000000\nboottime 0 0\n"), -1500ms);
  EXPECT_FALSE(procfs::parse_monotonic_offset(""));
}

TEST(CpuPresence, RecoversWhenTheKernelMissesAnArrival) {
  CpuPresence presence;
  EXPECT_TRUE(presence.is_on_cpu({1ms, 5}, 4));
  EXPECT_FALSE(presence.is_on_cpu({2ms, 5}, 5));
  EXPECT_FALSE(presence.is_on_cpu({3ms, 7}, 8)) << "one was missed";
  EXPECT_TRUE(presence.is_on_cpu({3ms, 8}, 8));
  EXPECT_FALSE(presence.is_on_cpu({4ms, 8}, 9));
  presence.is_on_cpu({4ms, 8}, 9);  // it is back, and that was missed too
  EXPECT_TRUE(presence.is_on_cpu({8ms, 8}, 9));
}

TEST(RefusalText, NamesYamaAndWhatItAllows) {
  EXPECT_THAT(explain_no_ptrace({.yama_scope = 1}),
              AllOf(HasSubstr("ptrace_scope is 1"), HasSubstr("sudo"), HasSubstr("rsvp -- program")));
  EXPECT_THAT(explain_no_ptrace({.yama_scope = 2}), testing::EndsWith("run rsvp with sudo"));
  EXPECT_THAT(explain_no_ptrace({.is_root = true, .may_trace_anything = true, .yama_scope = 3}),
              AllOf(HasSubstr("until the next boot"), testing::Not(HasSubstr("sudo"))));
  EXPECT_THAT(explain_no_ptrace({.same_user = false, .owner = "www", .yama_scope = 1}),
              HasSubstr("another user (www)"));
}

TEST(RefusalText, NamesParanoiaOnlyWhenItIsTheCause) {
  EXPECT_THAT(explain_no_perf({.perf_paranoid = 4}, EACCES),
              AllOf(HasSubstr("perf_event_paranoid is 4"), HasSubstr("sudo")));
  EXPECT_THAT(explain_no_perf({.perf_paranoid = 4, .seccomp_blocks_perf = true}, EPERM),
              AllOf(HasSubstr("seccomp"), HasSubstr("--cap-add SYS_ADMIN")));
  EXPECT_THAT(explain_no_perf({.perf_paranoid = 2, .seccomp_blocks_perf = true}, EPERM),
              HasSubstr("--cap-add PERFMON"));
  EXPECT_THAT(explain_no_perf({.perf_paranoid = 2}, ENOMEM), HasSubstr("ulimit -l"));
  EXPECT_THAT(explain_no_perf({.is_root = true}, ENOMEM), testing::Not(HasSubstr("sudo")));
  EXPECT_THAT(explain_no_access({.is_root = true}), HasSubstr("--cap-add SYS_PTRACE"));
}

constexpr std::size_t kDefaultLockedPerCpu = 516 << 10;

TEST(PerfPlan, HoldsFor2000ThreadsOn64CpusWithinTightLimits) {
  const PerfPlan plan = plan_perf(
      {.cpus = 64, .descriptors = 1024, .locked_bytes = 64 * kDefaultLockedPerCpu + 65536}, 2000, 1ms);
  EXPECT_GE(plan.event_sets, 4U);
  EXPECT_GE(plan.thread_events, 64U) << "every CPU must be able to run a watched thread";
  EXPECT_GE(plan.shared_ring_bytes, kSmallestRingBytes);
}

TEST(PerfPlan, GivesNoRingLessThanAPageOf64Kb) {
  constexpr std::size_t kPage = 64 << 10;
  const Budget limits{64, 65536, 64 * ((512 << 10) + kPage) + (8 << 20), kPage};
  const WaitPlan plan = plan_waits(limits, 4);
  EXPECT_EQ(plan.switch_ring_bytes, kPage);
  EXPECT_EQ(plan.failure_ring_bytes, 0U) << "the share has room for one ring and its control page";
  EXPECT_EQ(share_beside_sampling(limits).ring_bytes_per_cpu, kPage);
}

RC_GTEST_PROP(PerfPlan, StaysWithinDescriptorsAndLockedMemory, ()) {
  const auto cpus = *rc::gen::inRange(1U, 129U);
  const auto descriptors = *rc::gen::inRange<std::size_t>(1024, 65537);
  const auto page = *rc::gen::element<std::size_t>(4 << 10, 16 << 10, 64 << 10);
  const std::size_t locked = cpus * ((512 << 10) + page) + *rc::gen::inRange<std::size_t>(0, 16 << 20);
  const auto threads = *rc::gen::inRange<std::size_t>(1, 10'000);
  const PerfPlan plan = plan_perf({cpus, descriptors, locked, page}, threads,
                                  std::chrono::microseconds(*rc::gen::inRange(50, 1'000'000)));

  RC_ASSERT(cpus + plan.event_sets * cpus + plan.thread_events <= descriptors / 2);
  RC_ASSERT(cpus * (plan.shared_ring_bytes + page) + plan.thread_events * (plan.thread_ring_bytes + page) <=
            locked);
  RC_ASSERT(std::has_single_bit(plan.shared_ring_bytes) && std::has_single_bit(plan.thread_ring_bytes));
  RC_ASSERT(threads <= plan.event_sets || plan.thread_events > 0U);
}

}  // namespace
}  // namespace rsvp
