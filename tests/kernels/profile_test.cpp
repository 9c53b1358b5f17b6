#include "kernels/machine.h"
#include "platform/linux/perf/event_sets.h"

namespace rsvp::test {
namespace {

using testing::ElementsAre;

TEST(Machine, IsAsTheOtherChecksAssume) {
  // Linux 6.12 does not take the absent ones for possible.
  EXPECT_THAT(read_file("/sys/devices/system/cpu/offline"), testing::AnyOf("1,3-31\n", "1\n"));
  EXPECT_THAT(online_cpus(), ElementsAre(0, 2));
  EXPECT_EQ(read_file("/proc/sys/kernel/perf_event_paranoid"), "3\n");
  EXPECT_EQ(read_file("/proc/sys/kernel/yama/ptrace_scope"), "1\n");
}

// Of 100 rounds. The loader, which is slow here, is left out.
void expect_planted_shares(const Results& results, const std::string& sampler = "perf") {
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json["sampling"]["sampler"], sampler);
  const auto in_main = static_cast<double>(results.count(";_start;*;main;"));
  EXPECT_NEAR(in_main / kSamplesPerMillisecond, 2000, 300) << results;
  EXPECT_NEAR(static_cast<double>(results.count(";main;half;")) / in_main, 0.5, 0.07) << results;
  EXPECT_NEAR(static_cast<double>(results.count(";main;third;")) / in_main, 0.35, 0.07) << results;
}

TEST_P(EachUser, ProfilesALaunchedProgram) {
  expect_planted_shares(Profiler(kLowRate + Command{"--", target("planted"), "100"}, user()).finish());
}

TEST_P(EachUser, ProfilesARunningProgramOnTheLastCpu) {
  expect_planted_shares(profile_beside({"taskset", "-c", "2", target("planted"), "100"}, kLowRate, user()));
}

// The machine has just started, so this also fails if sampling waits for the kernel's entropy.
TEST(Ptrace, ProfilesALaunchedProgramForAUserAtDebiansLevel) {
  const Command arguments{"--sampler", "ptrace", "--", target("planted"), "100"};
  expect_planted_shares(Profiler(kLowRate + arguments, ordinary_user()).finish(), "ptrace");
}

// Reads are slow here, so it takes over a second to gather enough of them.
TEST_P(EachUser, JoinsASteadyRecursionWithoutAStop) {
  ChildSetup setup = user();
  setup.dies_on_attaching = true;
  const Results results =
      Profiler(kLowRate + Command{"--", target("deep_recursion"), "6000"}, setup).finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_GT(results.share(";_start;*;main;descend;*;leaf;"), 0.5) << results.errors;
}

TEST_P(EachUser, GetsALongerCopyWithoutAStop) {
  ChildSetup setup = user();
  setup.dies_on_attaching = true;
  const Results results = Profiler(kLowRate + Command{"--", target("large_frame"), "2000"}, setup).finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_GT(results.share(";_start;*;main;*_caller;large_frame;leaf;"), 0.6) << results;
}

TEST(DefaultOptions, CutNoWriteShort) {
  Child program({target("gathered_writes")});
  ASSERT_EQ(program.read_line(), "ready");
  Profiler profiler({program.pid_text()});
  profiler.wait_until_attached();
  program.send();
  EXPECT_EQ(program.read_line(), "0");
  EXPECT_GT(profiler.finish().samples(), 100);
}

TEST_P(EachUser, CountsTheCallsOfAProbedFunction) {
  const Results results =
      Profiler({"--frame-function", "tick", "--transaction", "tick_50_times", "--", target("ticks")}, user())
          .finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json.at("frames").at("count"), 100) << results;
  EXPECT_EQ(results.json.at("frames").at("probe"), "breakpoint");
  EXPECT_EQ(results.json.at("transactions").at(0).at("count"), 2) << results;
}

TEST(Uprobes, StandInOnceTheDebugRegistersAreTaken) {
  Command arguments{"--transaction", "tock"};
  for (const char* function : {"main", "rest", "tick", "tick_50_times"})
    arguments = arguments + Command{"--input-function", function};
  const Results results = Profiler(arguments + Command{"--", target("ticks"), "serve"}).finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_THAT(results.text, testing::HasSubstr("Transaction tock: 20 finished\n"));
}

TEST(OfflineCpus, GetNoRing) {
  const auto rings = CpuRings::open(1U << 16U, 1U << 16U);
  ASSERT_TRUE(rings);
  EXPECT_THAT(rings.by_cpu(), ElementsAre(testing::Key(0), testing::Key(2)));
}

TEST(OfflineCpus, DoNotKeepAnEventFromTheOtherCpus) {
  const auto rings = CpuRings::open(1U << 16U, 1U << 16U);
  ASSERT_TRUE(rings);
  const KernelSetting offline("/sys/devices/system/cpu/cpu2/online", "0");
  const auto family =
      EventSet::open(rings, perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY), Tid{-1});
  ASSERT_TRUE(family);
  EXPECT_EQ(family->events().size(), 1U);
}

TEST(Bpf, LoadsForRootWhateverTheLimitOnLockedMemory) {
  rlimit before{};
  getrlimit(RLIMIT_MEMLOCK, &before);
  rlimit limit{};
  ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
  EXPECT_TRUE(bpf_loads());
  getrlimit(RLIMIT_MEMLOCK, &limit);
  EXPECT_EQ(limit.rlim_max, 0U) << "it must be put back";
  setrlimit(RLIMIT_MEMLOCK, &before);
}

}  // namespace
}  // namespace rsvp::test
