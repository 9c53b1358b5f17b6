#include <sys/prctl.h>
#include <sys/wait.h>

#include "macos/platform/sampled_target.h"
#include "platform/signals.h"

namespace rsvp::simulation {
namespace {

using namespace testing;

// The guardian is a real process here, and so is the rsvp that dies.
class MacWatchdog : public MacTest {
 protected:
  MacWatchdog() { prctl(PR_SET_CHILD_SUBREAPER, 1); }
  void TearDown() override {
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    MacTest::TearDown();
  }

  // Runs a sampler in a process group of its own, until the guardian is on watch and then as given.
  static pid_t start_rsvp(const std::function<void(SampledTarget&)>& then, Tid tid) {
    const pid_t rsvp = fork();
    if (rsvp != 0) return rsvp;
    setpgid(0, 0);
    mac().is_fork = false;
    take_over_signals();
    SampledTarget target;
    if (target.warm_up(tid)) then(target);
    _exit(1);
  }

  static void kill_whole_job() { kill(0, SIGKILL); }

  static void expect_death_and_watchdogs_end(pid_t rsvp) {
    int status = 0;
    ASSERT_EQ(waitpid(rsvp, &status, 0), rsvp);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) << status;
    ASSERT_GT(waitpid(mac().shared->last_fork_with_task, &status, 0), 0);
    EXPECT_EQ(status, 0);
  }

  static void kill_at(std::string_view fatal_call, bool once_done, Tid tid) {
    expect_death_and_watchdogs_end(start_rsvp(
        [&](SampledTarget& target) {
          mac().around_call = [&](std::string_view call, bool is_done) {
            if (call == fatal_call && is_done == once_done) kill_whole_job();
          };
          target.request(tid);
        },
        tid));
  }
};

TEST_F(MacWatchdog, ResumesExactlyWhatAKilledRsvpLeftSuspended) {
  add_thread();
  const Tid tid = add_thread();
  const std::vector<std::tuple<std::string_view, bool, int>> moments{
      {"thread_suspend", false, 0},   {"thread_suspend", true, 1}, {"thread_get_state", true, 1},
      {"vm_read_overwrite", true, 1}, {"thread_resume", false, 1}, {"thread_resume", true, 0}};
  for (const auto& [call, is_done, resumes] : moments) {
    SCOPED_TRACE(std::string(is_done ? "after " : "before ").append(call));
    kill_at(call, is_done, tid);
    EXPECT_EQ(mac().shared->suspensions[1], 0);
    EXPECT_EQ(mac().shared->resumes_by_forks.exchange(0), resumes);
  }
}

TEST_F(MacWatchdog, LeavesTheTargetsOwnSuspensionInPlace) {
  const Tid tid = add_thread();
  expect_death_and_watchdogs_end(start_rsvp(
      [&](SampledTarget& target) {
        target.while_held = [] {
          ++mac().shared->suspensions[0];
          kill_whole_job();
        };
        target.request(tid);
      },
      tid));
  EXPECT_EQ(mac().shared->suspensions[0]--, 1);
}

TEST_F(MacWatchdog, FollowsAnExec) {
  const Tid before = add_thread();
  const Tid after = add_thread();
  mac().threads[1].program = 1;
  expect_death_and_watchdogs_end(start_rsvp(
      [&](SampledTarget& target) {
        mac().exec("/Users/ada/next");
        target.process.threads();
        target.while_held = kill_whole_job;
        target.request(after);
      },
      before));
  EXPECT_EQ(mac().shared->resumes_by_forks, 1);
}

TEST_F(MacWatchdog, CtrlZWaitsUntilTheThreadIsLetGo) {
  const Tid tid = add_thread();
  const pid_t rsvp = start_rsvp(
      [&](SampledTarget& target) {
        std::jthread([] {
          sigset_t none;
          sigemptyset(&none);
          pthread_sigmask(SIG_SETMASK, &none, nullptr);
          while (true) pause();
        }).detach();
        target.while_held = [] {
          kill(getpid(), SIGTSTP);
          eventually(JobStopDelay::stop_is_waiting);
        };
        while (true) target.request(tid);
      },
      tid);
  int status = 0;
  ASSERT_EQ(waitpid(rsvp, &status, WUNTRACED), rsvp);
  EXPECT_TRUE(WIFSTOPPED(status));
  EXPECT_EQ(mac().shared->suspensions[0], 0);
  kill(rsvp, SIGKILL);
  expect_death_and_watchdogs_end(rsvp);
}

TEST_F(MacWatchdog, WithoutOneNoThreadIsSuspendedByItself) {
  mac().gives_task_to_forks = false;
  const Tid tid = add_thread();
  SampledTarget target;
  target.while_held = [] { EXPECT_EQ(mac().shared->task_suspensions, 1); };
  EXPECT_TRUE(
      eventually([&] { return target.request(tid) == Suspender::Answer::Served && target.releases > 50; }));
  EXPECT_EQ(calls_of("thread_suspend"), 0);
}

TEST_F(MacWatchdog, OneThatIsKilledIsReplacedAndTheLastLeavesNoTrace) {
  const Tid tid = add_thread();
  pid_t watchdog = 0;
  {
    SampledTarget target;
    ASSERT_TRUE(target.warm_up(tid));
    const pid_t first = mac().shared->last_fork_with_task;
    kill(first, SIGKILL);
    siginfo_t death{};
    ASSERT_EQ(waitid(P_PID, first, &death, WEXITED | WNOWAIT), 0);
    ASSERT_TRUE(target.warm_up(tid));
    watchdog = mac().shared->last_fork_with_task;
    EXPECT_NE(watchdog, first);
  }
  EXPECT_EQ(waitpid(watchdog, nullptr, WNOHANG), -1);
}

}  // namespace
}  // namespace rsvp::simulation
