#include "kernels/machine.h"
#include "platform/linux/online_cpus.h"
#include "platform/linux/sample_filter.h"

namespace rsvp::test {
namespace {

using testing::ElementsAre;

TEST(Machine, IsAsTheOtherChecksAssume) {
  EXPECT_EQ(read_file("/sys/devices/system/cpu/possible"), "0-31\n");
  EXPECT_THAT(online_cpus(), ElementsAre(0, 2));
  EXPECT_EQ(read_file("/proc/sys/kernel/perf_event_paranoid"), "3\n");
  EXPECT_EQ(read_file("/proc/sys/kernel/yama/ptrace_scope"), "1\n");
}

void expect_planted_shares(const Results& results) {
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json["sampling"]["sampler"], "perf");
  EXPECT_NEAR(results.samples(), 600, 60) << results;
  EXPECT_NEAR(results.share(";_start;*;main;half;"), 0.5, 0.05) << results;
  EXPECT_NEAR(results.share(";_start;*;main;third;"), 0.35, 0.05) << results;
}

TEST_P(EachUser, ProfilesALaunchedProgram) {
  expect_planted_shares(Profiler({"--", target("planted"), "30"}, user()).finish());
}

TEST_P(EachUser, ProfilesARunningProgramOnTheLastCpu) {
  expect_planted_shares(profile_beside({"taskset", "-c", "2", target("planted"), "30"}, {}, user()));
}

TEST_P(EachUser, CountsTheCallsOfAProbedFunction) {
  const Results results =
      Profiler({"--frame-function", "tick", "--transaction", "tick_50_times", "--", target("ticks")}, user())
          .finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json.at("frames").at("count"), 100) << results;
  EXPECT_EQ(results.json.at("frames").at("probe"), as_root() ? "uprobe" : "breakpoint");
  EXPECT_EQ(results.json.at("transactions").at(0).at("count"), 2) << results;
}

TEST(OfflineCpus, GetNoRing) {
  const auto rings = CpuRings::open(1U << 16U, 1U << 16U);
  ASSERT_TRUE(rings);
  EXPECT_THAT(rings->by_cpu(), ElementsAre(testing::Key(0), testing::Key(2)));
}

TEST(OfflineCpus, DoNotKeepAnEventFromTheOtherCpus) {
  const auto rings = CpuRings::open(1U << 16U, 1U << 16U);
  ASSERT_TRUE(rings);
  const KernelSetting offline("/sys/devices/system/cpu/cpu2/online", "0");
  const auto family =
      EventFamily::open(*rings, perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY), Tid{-1});
  ASSERT_TRUE(family);
  EXPECT_EQ(family->events().size(), 1U);
}

TEST(SampleFilter, LoadsForRootWhateverTheLimitOnLockedMemory) {
  rlimit before{};
  getrlimit(RLIMIT_MEMLOCK, &before);
  rlimit limit{};
  ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
  EXPECT_TRUE(load_sample_filter(Pid{getpid()}));
  getrlimit(RLIMIT_MEMLOCK, &limit);
  EXPECT_EQ(limit.rlim_max, 0U) << "it must be put back";
  setrlimit(RLIMIT_MEMLOCK, &before);
}

}  // namespace
}  // namespace rsvp::test
