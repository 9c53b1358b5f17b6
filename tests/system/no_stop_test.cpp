#include <sys/syscall.h>

#include <csignal>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

struct FragileProgram {
  std::string name;
  Command command;
};

std::ostream& operator<<(std::ostream& stream, const FragileProgram& program) {
  return stream << program.name;
}

// The program reports how often something went wrong. A high rate makes each race ten times as likely.
void expect_no_fault(const Command& options, const Command& command, long least_samples) {
  constexpr int kUnavailable = 77;
  Child program(command);
  if (program.read_line() != "ready") {
    ASSERT_EQ(program.wait(), kUnavailable);
    GTEST_SKIP() << "the kernel here refuses what " << command[0] << " is about";
  }
  Profiler profiler(options + Command{"-r", "10000", program.pid_text()});
  profiler.wait_until_attached();
  program.send();
  EXPECT_EQ(program.wait(), 0);
  EXPECT_EQ(program.read_line(), "0");
  const Results results = profiler.finish();
  EXPECT_GE(results.samples() + results.sampling("lost"), least_samples) << results;
}

class ByDefault : public testing::TestWithParam<FragileProgram> {};

TEST_P(ByDefault, AProgramThatAStopWouldBreakRunsAsItDoesAlone) {
  SKIP_UNLESS_PERF();
  expect_no_fault({}, GetParam().command, 500);
}

INSTANTIATE_TEST_SUITE_P(, ByDefault,
                         testing::Values(FragileProgram{"Writes", {target("large_transfers"), "write"}},
                                         FragileProgram{"GatheredWrites", {target("gathered_writes")}},
                                         FragileProgram{"Seccomp", {target("sandboxed")}},
                                         FragileProgram{"ForkingWorker", {target("forking_worker")}},
                                         FragileProgram{"ItsOwnTracer", {target("traces_itself")}},
                                         FragileProgram{"IoUringWaits", {target("io_uring")}}),
                         [](const auto& run) { return run.param.name; });

TEST(Ptrace, LeavesIoUringWorkersAlone) {
  expect_no_fault({"--sampler", "ptrace"}, {target("io_uring"), "workers"}, 0);
}

// The kernel kills this rsvp at its first request to attach to a thread.
Results profile_without_seizing(const Command& arguments) {
  return Profiler(arguments, {.limits = {{RLIMIT_NOFILE, 1024}}, .dies_on_attaching = true}).finish();
}

TEST(NoStop, TheTrapCatchesAnRsvpThatSeizes) {
  Child rsvp({RSVP_PROGRAM, "--sampler", "ptrace", "-o", "-", "--", target("huge_frame")},
             {.limits = {{RLIMIT_CORE, 0}}, .dies_on_attaching = true});
  EXPECT_EQ(rsvp.wait(), 128 + SIGSYS);
}

TEST(NoStop, NoDefaultRunSeizesADeepThread) {
  SKIP_UNLESS_PERF();
  for (const Command& program :
       {Command{target("deep_recursion")}, Command{target("signal_handler"), "alternate"},
        Command{target("alternating_callers"), "500", "500"}}) {
    const Results results = profile_without_seizing(Command{"--"} + program);
    ASSERT_EQ(results.status, 0) << results;
    EXPECT_GT(results.samples(), 300) << results;
  }
}

TEST(NoStop, NoDefaultRunSeizesAThreadForWantOfDescriptors) {
  SKIP_UNLESS_PERF();
  Child program({target("busy_crowd")});
  ASSERT_EQ(program.read_line(), "ready");
  // BPF needs no descriptor for a thread.
  const Results results = Profiler({"-d", "1", program.pid_text()}, {.limits = {{RLIMIT_NOFILE, 128}},
                                                                     .refused_system_calls = {SYS_bpf},
                                                                     .dies_on_attaching = true})
                              .finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_GT(results.samples(), 0) << results;
  EXPECT_GT(results.sampling("lost"), 0) << results;
}

TEST(NoStop, WithoutPerfEventsAReportIsRefusedWithBothCuresAndTheRisk) {
  const Results results = Profiler({"--", "sh", "-c", "echo ran >&2"},
                                   {.refused_system_calls = {SYS_perf_event_open}, .dies_on_attaching = true})
                              .finish();
  EXPECT_EQ(results.status, 1);
  using testing::HasSubstr;
  EXPECT_THAT(results.errors,
              testing::AllOf(HasSubstr("blocks perf events: start the container with"),
                             HasSubstr("--sampler ptrace works here, but its stops can cut short"),
                             testing::Not(HasSubstr("ran\n"))));
}

}  // namespace
}  // namespace rsvp::test
