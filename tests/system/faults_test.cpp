#include <sys/syscall.h>

#include "platform/sources/kernel_tracer.h"
#include "system/support/watching.h"

namespace rsvp::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class PageFaults : public EachWayToProbe {};
INSTANTIATE_TEST_SUITE_P(, PageFaults, testing::Combine(testing::Values("perf", "ptrace"), testing::Bool()),
                         name_of_way);

TEST_P(PageFaults, LandOnTheirStacksAndAddUpToTheCounter) {
  Child program({target("touches_pages")}, user());
  ASSERT_EQ(program.read_line(), "ready");
  Profiler profiler(sampler() + Command{"--mode", "memory", program.pid_text()}, user());
  profiler.wait_until_attached();
  program.close_input();
  const Results results = profiler.finish();
  ASSERT_EQ(results.status, 0) << results;

  // A coarse sample stands for 509, and a thread can be part of the way to one on each CPU that it has used.
  constexpr double kGrain = 3 * 509;
  EXPECT_NEAR(results.count(""), std::stod(program.read_line()), 50) << results;
  EXPECT_NEAR(results.count(";main;trickle;"), 260, 60) << results;
  EXPECT_NEAR(results.count(";main;burst;"), 24000, kGrain) << results;
  EXPECT_NEAR(results.count(";grow_in_thread;"), 12000, kGrain) << results;
  const long in_read = results.count(";main;read_into_fresh_pages;");
  if (as_root()) {
    EXPECT_NEAR(in_read, 12000, kGrain) << results;
  } else if (static_cast<double>(in_read) < 12000 - kGrain) {
    EXPECT_GE(results.count(";[no stack];"), 12000 - kGrain) << results;
    EXPECT_THAT(results.errors, HasSubstr("of the page faults have no stack"));
  }
}

TEST(PageFaultStorm, TakesFewSamples) {
  SKIP_UNLESS_PERF();
  Child program({target("touches_pages"), "storm", "450000"});
  Watcher watcher("perf", program, {});
  program.close_input();
  ASSERT_EQ(watcher.process().wait(), 0);
  EXPECT_NEAR(watcher.figure("faults"), std::stod(program.read_line()), 50);
  EXPECT_LT(watcher.figure("fault_samples"), 900 + 0.35 * watcher.figure("run_ms"));
}

TEST(PageFaultsWithoutPerf, AreCountedAndExplained) {
  const ChildSetup no_perf{.refused_system_calls = {SYS_perf_event_open}};
  const Command program{"--sampler", "ptrace", "--", target("touches_pages"), "storm", "5000"};
  const Results memory = Profiler(Command{"--mode", "memory"} + program, no_perf).finish();
  EXPECT_GE(memory.count(";[no stack];"), 5000) << memory;
  EXPECT_THAT(memory.errors, HasSubstr("page faults have no stacks, because"));
  EXPECT_THAT(Profiler(program, no_perf).finish().errors, Not(HasSubstr("page faults")));
}

TEST(KernelFrames, HangBelowTheCallOnlyWhenAskedFor) {
  SKIP_UNLESS_ROOT("to see the kernel's stack");
  SKIP_UNLESS_PERF();
  const Command program{"--", target("touches_pages"), "kernel"};
  const Results asked = Profiler(Command{"--kernel"} + program).finish();
  if (asked.errors.find("kallsyms") != std::string::npos)
    GTEST_SKIP() << "the kernel's names are hidden here";
  EXPECT_GT(asked.share(";main;work_in_kernel;*read;*;vfs_read;"), 0.3) << asked;
  EXPECT_THAT(asked.json.at("functions").dump(), HasSubstr("[kernel]"));

  const Results plain = Profiler(program).finish();
  EXPECT_GT(plain.share(";main;work_in_kernel;"), 0.9) << plain;
  EXPECT_THAT(plain.json.at("functions").dump(), Not(HasSubstr("[kernel]")));
}

class NetworkBytes : public EachWayToProbe {};
INSTANTIATE_TEST_SUITE_P(, NetworkBytes, testing::Combine(testing::Values("perf", "ptrace"), testing::Bool()),
                         name_of_way);

TEST_P(NetworkBytes, AreTheTargetsOwnOrUnknown) {
  if (as_root() && !(bpf_loads() && KernelTracer::load(ProcessSet(false), {})->read_counts({}).network))
    GTEST_SKIP() << "this kernel has no tracepoints for sockets";
  Child program({target("talks_on_sockets")}, user());
  Watcher watcher(std::get<0>(GetParam()), program, user(), {"--no-children"});
  program.close_input();
  ASSERT_EQ(program.wait(), 0);
  ASSERT_EQ(watcher.process().wait(), 0);
  EXPECT_EQ(watcher.figure("sent"), as_root() ? 3'000'000 : -1);
  EXPECT_EQ(watcher.figure("received"), as_root() ? 1'000'000 : -1);
}

}  // namespace
}  // namespace rsvp::test
