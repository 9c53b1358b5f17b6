#include <sys/wait.h>

#include <csignal>
#include <random>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

FOR_EACH_SAMPLER(Harm);

// A high rate makes each race ten times as likely.
Command at_high_rate(const std::string& sampler, const Child& program) {
  return {"--sampler", sampler, "-r", "10000", program.pid_text()};
}

Results expect_undisturbed_waits(const std::string& sampler, const Command& command) {
  Child program(command);
  EXPECT_EQ(program.read_line(), "ready");
  Profiler profiler(at_high_rate(sampler, program));
  profiler.wait_until_attached();
  program.send();

  int interruptions = -1;
  int overrun_ms = -1;
  std::istringstream(program.read_line()) >> interruptions >> overrun_ms;
  EXPECT_EQ(interruptions, 0);
  EXPECT_LT(overrun_ms, 100);
  Results results = profiler.finish();
  EXPECT_GT(results.samples() + results.sampling("lost"), 1000) << results;
  EXPECT_GT(results.samples(), 50) << results;
  return results;
}

TEST_P(Harm, WaitsNeitherFailNorStretch) {
  expect_undisturbed_waits(GetParam(), {target("timed_waits")});
}

TEST_P(Harm, WaitsNeitherFailNorStretchWhenThreadsGetIgnoredSignals) {
  expect_undisturbed_waits(GetParam(), {target("timed_waits"), "signals"});
}

TEST_P(Harm, WaitsNeitherFailNorStretchWhenTheProcessGetsIgnoredSignals) {
  expect_undisturbed_waits(GetParam(), {target("ignored_signals"), "worker"});
}

TEST_P(Harm, WaitsNeitherFailNorStretchWhenABusyMainThreadGetsIgnoredSignals) {
  if (GetParam() == "ptrace") {
    GTEST_SKIP()
        << "a known limit (docs/reference/limits.md): while any tracer holds the main thread, the kernel "
           "wakes another thread for its signals";
  }
  expect_undisturbed_waits(GetParam(), {target("ignored_signals")});
}

TEST(Auto, HarmsNoWaitBesideADeepThread) {
  SKIP_UNLESS_PERF();
  expect_undisturbed_waits("auto", {target("ignored_signals_deep")});
  expect_undisturbed_waits("auto", {target("ignored_signals_deep"), "worker"});
}

int short_transfers(const std::string& sampler, const Command& command) {
  Child program(command);
  EXPECT_EQ(program.read_line(), "ready");
  profile_attached(sampler, program);
  return std::stoi(program.read_line());
}

TEST_P(Harm, LargeReadsOfRandomBytesComeBackWhole) {
  EXPECT_EQ(short_transfers(GetParam(), {target("large_transfers")}), 0);
}

// docs/reference/limits.md: a write that a stop has cut short cannot be undone, but it is not cut again.
TEST_P(Harm, LargeWritesAreCutShortOnceAtMost) {
  EXPECT_LE(short_transfers(GetParam(), {target("large_transfers"), "write"}), GetParam() == "perf" ? 0 : 1);
}

TEST(Ptrace, AThreadThatDiesWhileHeldDelaysNeitherExecNorExit) {
  for (int round = 0; round < 6; ++round) {
    const Command program =
        round % 2 == 0 ? Command{target("dies_while_held")} : Command{target("dies_while_held"), "exit"};
    ASSERT_EQ(profile_launch("ptrace", program).json["exit"]["code"], 0);
  }
}

class SignalCounter {
 public:
  SignalCounter() {
    EXPECT_EQ(program.read_line(), "ready");
    program.send();
  }

  void send_signals(int count) {
    for (const int end = sent_ + count; sent_ < end; usleep(20)) {
      if (sigqueue(program.pid(), SIGRTMIN, {.sival_int = sent_}) == 0) ++sent_;
    }
  }

  // A signal is delivered before the read that follows it returns.
  void expect_all_received() {
    program.send();
    EXPECT_EQ(program.read_line(), std::to_string(sent_) + " 0");
  }

  Child program{{target("counts_signals")}};

 private:
  int sent_ = 0;
};

TEST_P(Harm, NoSignalIsLostDoubledOrHeldUp) {
  SignalCounter counter;
  Profiler profiler(at_high_rate(GetParam(), counter.program));
  profiler.wait_until_attached();
  for (int round = 0; round < 20; ++round) {
    counter.send_signals(250);
    counter.expect_all_received();
  }
  EXPECT_GT(profiler.interrupt().count(";stay_busy;"), 100);
}

TEST_P(Harm, JobControlWorksAsWithoutRsvp) {
  SignalCounter counter;
  const pid_t pid = counter.program.pid();
  Profiler profiler(at_high_rate(GetParam(), counter.program));
  profiler.wait_until_attached();
  for (int round = 0; round < 60; ++round) {
    const int signal = round % 2 == 0 ? SIGSTOP : SIGTSTP;
    int status = 0;
    kill(pid, signal);
    ASSERT_EQ(waitpid(pid, &status, WUNTRACED), pid);
    ASSERT_TRUE(WIFSTOPPED(status) && WSTOPSIG(status) == signal);
    ASSERT_TRUE(eventually([&] { return counter.program.status("State") == "T (stopped)"; }));
    kill(pid, SIGCONT);
    ASSERT_EQ(waitpid(pid, &status, WCONTINUED), pid);
    ASSERT_TRUE(WIFCONTINUED(status));
    counter.send_signals(round);
    counter.expect_all_received();
  }
  EXPECT_GT(profiler.interrupt().samples(), 0);
}

TEST_P(Harm, TheTargetRunsOnWhenRsvpIsKilledAtAnyMoment) {
  SignalCounter counter;
  std::minstd_rand random(1);
  for (int round = 0; round < 25; ++round) {
    Profiler profiler(at_high_rate(GetParam(), counter.program));
    // The first rounds hit it while it starts.
    if (round >= 10) profiler.wait_until_attached();
    counter.send_signals(static_cast<int>(random() % 200));
    kill(profiler.process().pid(), SIGKILL);
    counter.send_signals(20);
    EXPECT_EQ(profiler.process().wait(), 128 + SIGKILL);
    counter.expect_all_received();
    ASSERT_TRUE(eventually([&] { return counter.program.status("TracerPid") == "0"; }));
  }
}

TEST_P(Harm, CtrlZOnRsvpDoesNotStopTheTarget) {
  SignalCounter counter;
  Profiler profiler(at_high_rate(GetParam(), counter.program));
  profiler.wait_until_attached();
  for (int round = 0; round < 60; ++round) {
    counter.send_signals(round);
    kill(profiler.process().pid(), SIGTSTP);
    ASSERT_EQ(waitpid(profiler.process().pid(), nullptr, WUNTRACED), profiler.process().pid());
    counter.expect_all_received();
    kill(profiler.process().pid(), SIGCONT);
  }
  EXPECT_EQ(profiler.interrupt().status, 0);
}

TEST_P(Harm, AThreadThatCannotStopHoldsUpNoOther) {
  const Results results = profile_launch(GetParam(), {target("vfork_parent")});
  EXPECT_EQ(results.json["exit"]["code"], 0);
  EXPECT_NEAR(results.count(";bystander;"), 1000, 100) << results;
}

}  // namespace
}  // namespace rsvp::test
