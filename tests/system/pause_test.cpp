#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>

#include "platform/clock.h"
#include "platform/linux/proc/procfs.h"
#include "platform/process/process.h"
#include "system/support/watching.h"

namespace rsvp::test {
namespace {

// A letter for each thread: 't' while a tracer holds it.
std::string thread_states(const Child& child) {
  std::string states;
  const std::string tasks = "/proc/" + child.pid_text() + "/task/";
  for (const int tid : procfs::numbered_entries(tasks))
    states += procfs::field(read_file(tasks + std::to_string(tid) + "/status"), "State").substr(0, 1);
  return states;
}

bool comes_to_rest(const Child& child, std::ptrdiff_t but_for = 0) {
  return eventually([&] {
    const std::string states = thread_states(child);
    return std::ssize(states) - std::ranges::count(states, 't') == but_for;
  });
}

std::string answer_of(Child& pausable) {
  pausable.send();
  return pausable.read_line();
}

class Pausing : public EachWayToProbe {
 protected:
  void start(const Command& arguments = {}) {
    program.emplace(Command{target("pausable")} + arguments, user());
    watcher.emplace(std::get<0>(GetParam()), *program, user());
    program->send();  // past meet_test()
  }

  void start_paused() {
    start();
    watcher->process().send("p");
    ASSERT_TRUE(comes_to_rest(*program)) << thread_states(*program) << watcher->process().output();
  }

  void signal_program(int first, int count) {
    for (int number = first; number < first + count; ++number)
      sigqueue(program->pid(), SIGRTMIN, {.sival_int = number});
  }

  std::optional<Child> program;
  std::optional<Watcher> watcher;
};
INSTANTIATE_TEST_SUITE_P(, Pausing, testing::Values(std::tuple("perf", true), std::tuple("ptrace", false)),
                         name_of_way);

TEST_P(Pausing, HoldsAllThreadsAndLeavesNoTrace) {
  const Timestamp began = monotonic_now();
  start_paused();
  const Timestamp held_from = monotonic_now();
  const Process process({program->pid()});
  watcher->wait_for_rounds(1);
  const auto used = process.cpu_time();
  watcher->wait_for_rounds(4);
  EXPECT_EQ(process.cpu_time(), used);
  const Duration held = monotonic_now() - held_from;

  watcher->process().send("r");
  EXPECT_EQ(answer_of(*program), "0 0 0");
  watcher->wait_for_rounds();
  watcher->process().close_input();
  ASSERT_EQ(watcher->process().wait(), 0);
  EXPECT_LE(watcher->figure("run_ms"), to_milliseconds(monotonic_now() - began - held));
  EXPECT_GT(watcher->figure("samples"), 0);
  EXPECT_LE(watcher->figure("longest_wait_ms"), watcher->figure("run_ms"));
  EXPECT_EQ(answer_of(*program), "0 0 0");
}

TEST_P(Pausing, HoldsTheChildrenToo) {
  program.emplace(Command{"sh", "-c", "echo ready; sh -c 'echo $$; read line; echo $line'; echo over"},
                  user());
  watcher.emplace(std::get<0>(GetParam()), *program, user());
  const std::string status = "/proc/" + program->read_line() + "/status";
  watcher->process().send("p");
  EXPECT_TRUE(eventually([&] { return procfs::field(read_file(status), "State").starts_with('t'); }));
  EXPECT_TRUE(comes_to_rest(*program));
  watcher->process().send("r");
  program->send("unharmed\n");
  EXPECT_EQ(program->read_line(), "unharmed");
  EXPECT_EQ(program->read_line(), "over");
}

TEST_P(Pausing, NeitherLosesNorDoublesSignals) {
  start();
  int sent = 0;
  for (std::size_t round = 1; round <= 5; ++round) {
    watcher->process().send("p");
    for (; watcher->count("paused") < round && sent < 200 * static_cast<int>(round); usleep(200))
      signal_program(sent++, 1);
    ASSERT_TRUE(comes_to_rest(*program)) << thread_states(*program);
    signal_program(std::exchange(sent, sent + 10), 10);
    kill(program->pid(), SIGUSR1);
    watcher->process().send("r");
    ASSERT_TRUE(eventually([&] { return watcher->count("resumed") == round; }));
  }
  std::string answer;
  EXPECT_TRUE(eventually([&] {
    answer = answer_of(*program);
    return answer.find(" " + std::to_string(sent) + " ") != std::string::npos;
  }));
  EXPECT_EQ(answer, "0 " + std::to_string(sent) + " 0");
}

TEST_P(Pausing, EndsWhenTheProfilerIsKilled) {
  start_paused();
  watcher->wait_for_rounds();
  signal_program(0, 5);
  kill(watcher->process().pid(), SIGKILL);
  watcher->process().wait();
  EXPECT_TRUE(eventually([&] { return thread_states(*program).find_first_of("tT") == std::string::npos; }));
  EXPECT_TRUE(eventually([&] { return answer_of(*program) == "0 5 0"; })) << answer_of(*program);
}

TEST_P(Pausing, EndsAtCtrlZAndAtTheEndOfCapture) {
  start_paused();
  kill(watcher->process().pid(), SIGTSTP);
  EXPECT_EQ(answer_of(*program), "0 0 0");
  EXPECT_TRUE(eventually([&] { return watcher->count("resumed") == 1; }));

  // It may stop only after the first of these.
  const std::size_t rounds = watcher->count("caught_up");
  EXPECT_TRUE(eventually([&] {
    return kill(watcher->process().pid(), SIGCONT) == 0 && watcher->count("caught_up") > rounds + 2;
  }));
  watcher->process().send("p");
  ASSERT_TRUE(comes_to_rest(*program));
  watcher->process().close_input();
  EXPECT_EQ(watcher->process().wait(), 0);
  EXPECT_EQ(answer_of(*program), "0 0 0");
}

TEST_P(Pausing, LetsAKilledTargetGo) {
  start_paused();
  kill(program->pid(), SIGKILL);
  EXPECT_EQ(program->wait(), 128 + SIGKILL);
  EXPECT_EQ(watcher->process().wait(), 0);
}

TEST_P(Pausing, SparesAThreadHalfwayThroughAWrite) {
  start({"writes"});
  watcher->process().send("p");
  ASSERT_TRUE(eventually([&] { return watcher->count("warning a thread in a large read or write") == 1; }));
  ASSERT_TRUE(comes_to_rest(*program, 1));
  watcher->process().send("r");
  ASSERT_TRUE(eventually([&] { return watcher->count("resumed") == 1; }));
  // The sampler has limits of its own.
  watcher->process().close_input();
  watcher->process().wait();
  program->close_input();
  EXPECT_EQ(program->read_line(), "1000000");
}

TEST(Pause, IsRefusedBesideADebugger) {
  SKIP_UNLESS_PERF();
  Child program({target("pausable")});
  Watcher watcher("perf", program, {});
  if (ptrace(PTRACE_SEIZE, program.pid(), nullptr, nullptr) != 0) GTEST_SKIP() << "ptrace is refused here";
  watcher.process().send("p");
  EXPECT_EQ(watcher.process().wait(), 1);
  EXPECT_THAT(watcher.process().errors(), testing::StartsWith("cannot pause the target: "));
  EXPECT_EQ(watcher.count("paused"), 0);
}

}  // namespace
}  // namespace rsvp::test
