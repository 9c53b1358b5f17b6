#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>
#include <map>
#include <set>
#include <sstream>

#include "system/probing.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

using Probes = EachWayToProbe;
INSTANTIATE_TEST_SUITE_P(, Probes, testing::Combine(testing::Values("perf", "ptrace"), testing::Bool()),
                         name_of_way);

// For the programs that answer each line.
void ask_target(Child& program, const std::string& line = "") {
  program.send(line + "\n");
  ASSERT_EQ(program.read_line(), "done") << program.errors();
}

// Each call that `handlers` has timed must have one transaction that begins and ends where it did. Returns
// how many others began.
std::size_t expect_timed_calls(EventLog& log, const std::set<std::string>& names) {
  std::map<std::string, PrintedEvent> open;
  std::vector<std::pair<PrintedEvent, double>> finished;
  for (const PrintedEvent& event : log.all()) {
    const std::string key = event.details.substr(0, event.details.find(' '));
    if (event.kind == "began") open[key] = event;
    if (event.kind == "ended") finished.emplace_back(open.at(key), event.ms);
  }
  std::size_t calls = 0;
  std::istringstream lines(log.process().errors());
  std::string name;
  for (std::array<double, 4> ms{}; lines >> name >> ms[0] >> ms[1] >> ms[2] >> ms[3];) {
    if (!names.contains(name)) continue;
    ++calls;
    const auto is_this_call = [&](const auto& span) {
      const auto& [began, end] = span;
      return began.details.ends_with(name) && ms[0] <= began.ms && began.ms <= ms[1] && ms[2] <= end &&
             end <= ms[3];
    };
    EXPECT_EQ(std::ranges::count_if(finished, is_this_call), 1) << name << " at " << ms[0];
  }
  EXPECT_GT(calls, 0);
  EXPECT_EQ(finished.size(), calls);
  return log.count("began") - finished.size();
}

TEST_P(Probes, CountEveryCallOfALaunchedProgramAndItsThreadsButNotOfItsChildren) {
  EventLog log(sampler() + Command{"--frame-function", "tick", "--", target("ticks")}, user());
  log.finish();
  EXPECT_THAT(log.details_of("source"), ElementsAre("tick breakpoint"));
  std::map<int, int> by_thread;
  for (const PrintedEvent& frame : log.of("frame")) ++by_thread[frame.thread];
  EXPECT_THAT(by_thread, ElementsAre(testing::Pair(testing::_, 50), testing::Pair(testing::_, 50)));
  EXPECT_EQ(log.count("frames_lost"), 0);
  EXPECT_THAT(log.details_of("warning"), IsEmpty());
}

TEST_P(Probes, CountCallsFromALibrarysConstructor) {
  EventLog log(sampler() + Command{"--input-function", "library_tick", "--", target("ticks_in_library")},
               user());
  log.finish();
  EXPECT_EQ(log.details_of("input"), std::vector<std::string>(10, "library_tick"));
}

TEST_P(Probes, TimeTransactionsThroughRecursionFibersTailCallsExceptionsAndLongjmp) {
  EventLog log(sampler() + Command{"--transaction", "server::handle", "--transaction", "server::delegate",
                                   "--", target("handlers")},
               user());
  log.finish();
  EXPECT_EQ(expect_timed_calls(log, {"handle", "delegate"}), 3);
  EXPECT_THAT(log.details_of("warning"), IsEmpty());
}

// For loads_display, which gets to load its library only now.
void load_late_and_draw(Child& program, EventLog& log, const Command& requests) {
  log.wait_for_rounds();
  program.send();
  ASSERT_EQ(program.read_line(), "loaded");
  log.wait_for_rounds();
  for (const std::string& request : requests) {
    ask_target(program, request);
    if (!request.ends_with("SwapBuffers")) log.wait_for_rounds();
  }
  log.interrupt();
}

TEST_P(Probes, CountEachFrameOfALateLibraryOnceWhicheverLayerIsCalled) {
  Child program({target("loads_display"), target("libfake_display.so")}, user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log(sampler() + Command{program.pid_text()}, user());
  load_late_and_draw(program, log, {"glXSwapBuffers", "glfwSwapBuffers", "reload", "glfwSwapBuffers"});
  // Even root gets no uprobe in a library that may be overwritten.
  EXPECT_THAT(log.details_of("source"),
              ElementsAre("glXSwapBuffers breakpoint", "glfwSwapBuffers breakpoint"));
  EXPECT_EQ(log.count("frame"), 60);
}

TEST_P(Probes, FindPresentationThatIsLinkedIntoTheProgram) {
  Child program({target("has_display")}, user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log(sampler() + Command{program.pid_text()}, user());
  load_late_and_draw(program, log, {"glfwSwapBuffers"});
  const std::string probe = as_root() && uprobes_are_allowed() ? "uprobe" : "breakpoint";
  EXPECT_THAT(log.details_of("source"), ElementsAre("glfwSwapBuffers " + probe));
  EXPECT_EQ(log.count("frame"), 20);
}

TEST_P(Probes, FollowANamedFunctionWhoseLibraryIsReloadedElsewhere) {
  Child program({target("loads_display"), target("libfake_display.so")}, user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log(sampler() + Command{"--frame-function", "glfwSwapBuffers", program.pid_text()}, user());
  load_late_and_draw(program, log, {"glfwSwapBuffers", "move", "glfwSwapBuffers"});
  EXPECT_EQ(log.count("frame"), 40);
  EXPECT_EQ(log.count("frames_lost"), 1);
}

TEST_P(Probes, FollowAnExecToTheSameAddresses) {
  Child program({target("ticks"), "exec"}, user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log(sampler() + Command{"--frame-function", "tick", program.pid_text()}, user());
  log.wait_for_rounds();
  program.send();
  ASSERT_EQ(program.read_line(), "ready");
  log.wait_for_rounds();
  ask_target(program);
  log.interrupt();
  EXPECT_EQ(log.count("frame"), 50);
}

// As root, the inputs take the debug registers, so the transaction gets uprobes.
TEST_P(Probes, LeaveATargetUnharmedWhenRsvpIsKilled) {
  Child program({target("ticks"), "serve"}, user());
  ASSERT_EQ(program.read_line(), "ready");
  Command functions{"--transaction", "tick", "--input-function", "tock"};
  if (as_root() && uprobes_are_allowed())
    functions = functions + Command{"--input-function", "main",         "--input-function", "rest",
                                    "--input-function", "tick_50_times"};
  EventLog log(sampler() + functions + Command{program.pid_text()}, user());
  log.wait_for_rounds();
  EXPECT_TRUE(eventually([&] {
    ask_target(program);
    return log.count("ended") > 0;
  }));
  program.send();
  kill(log.process().pid(), SIGKILL);
  log.process().wait();
  EXPECT_EQ(program.read_line(), "done");
  ask_target(program);
  program.close_input();
  EXPECT_EQ(program.wait(), 0);
}

class Probe : public testing::Test {
 protected:
  void SetUp() override {
    if (!perf_is_allowed(true)) GTEST_SKIP() << "perf events are refused here";
  }
};

TEST_F(Probe, CountsInAStaticProgram) {
  EventLog log({"--frame-function", "tick", "--", target("ticks_static")}, ordinary_user());
  log.finish();
  EXPECT_EQ(log.count("frame"), 100);
}

TEST_F(Probe, CountsTheImagesThatAWaylandSurfaceIsGiven) {
  if (!std::filesystem::exists(target("wayland_requests"))) GTEST_SKIP() << "libwayland is not installed";
  Child program({target("wayland_requests")}, ordinary_user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log({program.pid_text()}, ordinary_user());
  log.wait_for_rounds();
  ask_target(program);
  log.interrupt();
  EXPECT_THAT(log.details_of("source"), ElementsAre("wl_surface_attach breakpoint"));
  EXPECT_EQ(log.count("frame"), 20);
}

TEST_F(Probe, YieldsToMarkersAndSaysSo) {
  Child program({target("ticks_marked"), "serve"});
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log({"--frame-function", "tock", program.pid_text()}, {});
  log.wait_for_rounds();
  ask_target(program);
  log.wait_for_rounds();
  log.interrupt();
  EXPECT_THAT(log.details_of("source"), ElementsAre(StartsWith("markers")));
  EXPECT_EQ(log.count("frame"), 50);
  EXPECT_THAT(log.details_of("warning"), ElementsAre(HasSubstr("markers are used instead")));
}

TEST_F(Probe, GivesRsvpsReportItsFramesAndTransactions) {
  const Results results =
      Profiler({"--frame-function", "tick", "--transaction", "tick_50_times", "--", target("ticks")})
          .finish();
  EXPECT_EQ(results.json.at("frames").at("count"), 100) << results;
  EXPECT_EQ(results.json.at("transactions").at(0).at("count"), 2) << results;
}

TEST_F(Probe, WatchesTheTailCallOfAFunctionThatHasAllProbesToItself) {
  EventLog log({"--transaction", "server::delegate", "--", target("handlers")}, ordinary_user());
  log.finish();
  EXPECT_EQ(expect_timed_calls(log, {"delegate"}), 1);
}

TEST_F(Probe, LetsAChosenFunctionOutrankTheNamedOneUntilItIsTakenBack) {
  Child program({target("ticks"), "serve"});
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log({"--frame-function", "tick", program.pid_text()}, {});
  log.process().send("tock\n");
  log.wait_for_rounds();
  ask_target(program);  // tick counts until tock is first called
  ask_target(program);
  log.process().send("\n");
  log.wait_for_rounds();
  ask_target(program);
  log.interrupt();
  EXPECT_THAT(log.details_of("source"),
              ElementsAre(StartsWith("tick"), StartsWith("tock"), StartsWith("tick")));
  EXPECT_EQ(log.count("frame"), 50 + 20 + 20 + 50);
}

TEST_F(Probe, StopsWatchingAFunctionThatIsCalledAllTheTime) {
  EventLog log({"--frame-function", "tick", "--", target("ticks"), "hot"}, ordinary_user());
  log.finish();
  EXPECT_THAT(log.details_of("warning"), ElementsAre(HasSubstr("over 10000 calls a second")));
}

TEST_F(Probe, ReportsCallsThatWereLostWhileRsvpWasStopped) {
  Child program({target("ticks"), "serve"}, ordinary_user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log({"--sampler", "perf", "--frame-function", "tick", program.pid_text()}, ordinary_user());
  log.wait_for_rounds();
  ask_target(program);
  log.wait_for_rounds();
  kill(log.process().pid(), SIGSTOP);
  ask_target(program, "!");
  kill(log.process().pid(), SIGCONT);
  log.interrupt();
  EXPECT_GE(log.count("frames_lost"), 1);
}

TEST_F(Probe, SaysWhyAFunctionGivesNothing) {
  EventLog log({"--frame-function", "tik", "--input-function", "tock", "--transaction", "only_inlined", "--",
                target("ticks")},
               {});
  log.finish();
  EXPECT_THAT(log.details_of("warning"),
              ElementsAre(AllOf(StartsWith("--frame-function tik: no such"), HasSubstr("did you mean tick?")),
                          StartsWith("--input-function tock: no call was seen"),
                          AllOf(StartsWith("--transaction only_inlined:"), HasSubstr("probably inlined"))));
}

TEST_F(Probe, SaysWhichFunctionsGetNoDebugRegister) {
  Command arguments;
  for (const char* name : {"main", "tick", "tick_50_times", "_start", "tock"})
    arguments = arguments + Command{"--input-function", name};
  EventLog log(arguments + Command{"--", target("ticks")}, ordinary_user());
  log.finish();
  EXPECT_THAT(log.details_of("warning"), ElementsAre(StartsWith("--input-function tock: it is not watched")));
  EXPECT_EQ(log.count("input"), 1 + 100 + 2 + 1);
}

TEST_F(Probe, PointsToMarkersWherePerfIsRefused) {
  EventLog log({"--frame-function", "tick", "--", target("ticks")},
               {.refused_system_calls = {SYS_perf_event_open}});
  log.finish();
  EXPECT_THAT(log.details_of("warning"), ElementsAre(AllOf(HasSubstr("seccomp"), HasSubstr("markers"))));
}

TEST_F(Probe, RefusesTransactionsInGo) {
  if (!std::filesystem::exists(target("hot_go"))) GTEST_SKIP() << "Go is not installed";
  EventLog log({"--transaction", "main.main", "--", target("hot_go")}, {});
  log.finish();
  EXPECT_THAT(log.details_of("warning"), ElementsAre(HasSubstr("Go moves its stacks")));
  EXPECT_EQ(log.count("began"), 0);
}

TEST_F(Probe, StaysWithinItsDescriptorsAmongTwoThousandThreads) {
  Child program({target("ticks"), "crowd"});
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log({"--frame-function", "tick", program.pid_text()}, {.limits = {{RLIMIT_NOFILE, 1024}}});
  log.wait_for_rounds();
  ask_target(program);
  log.interrupt();
  EXPECT_EQ(log.count("frame"), 50);
  EXPECT_THAT(log.details_of("warning"), testing::Contains(HasSubstr("busiest threads")));
}

TEST_F(Probe, LetsASetuidProgramHaveItsRights) {
  SKIP_UNLESS_ROOT("to make a setuid program");
  const Scratch scratch;
  const std::string program = scratch.copy(target("ticks"));
  ASSERT_EQ(chown(program.c_str(), kNobody, kNobody), 0);
  ASSERT_EQ(chmod(program.c_str(), S_ISUID | 0755), 0);
  Child alone({program}, ordinary_user());
  if (alone.read_line() != "effective user 65534") GTEST_SKIP() << "setuid has no effect here";
  EventLog log({"--frame-function", "tick", "--", program}, ordinary_user());
  log.process().wait();
  EXPECT_TRUE(eventually([&] { return log.process().errors().find("effective user") != std::string::npos; }));
  EXPECT_THAT(log.process().errors(), HasSubstr("effective user 65534"));
}

// The loader waits at a FIFO in place of a library, finds a 32-bit file in it, and looks further.
TEST_F(Probe, LetsAProgramGoOnIfRsvpIsKilledWhileItHoldsIt) {
  const Scratch scratch;
  const std::string library = scratch / "libticking_library.so";
  ASSERT_EQ(mkfifo(library.c_str(), 0666), 0);
  EventLog log({"--frame-function", "library_tick", "--", target("ticks_in_library")},
               {.environment = {{"LD_LIBRARY_PATH", scratch.path()}}});
  Descriptor fifo;
  ASSERT_TRUE(eventually(
      [&] { return static_cast<bool>(fifo = Descriptor(open(library.c_str(), O_WRONLY | O_NONBLOCK))); }));
  const std::string rsvp = log.process().pid_text();
  const std::string child =
      std::to_string(std::stoi(read_file("/proc/" + rsvp + "/task/" + rsvp + "/children")));
  const auto child_is = [&](const std::string& state) {
    return eventually(
        [&] { return read_file("/proc/" + child + "/status").find(state) != std::string::npos; });
  };
  kill(log.process().pid(), SIGSTOP);
  const std::string header = read_file(target("thirty_two_bit")).substr(0, 64);
  ASSERT_EQ(write(fifo.get(), header.data(), header.size()), header.size());
  ASSERT_TRUE(child_is("tracing stop"));
  kill(log.process().pid(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return log.process().errors() == "done\n"; })) << log.process().errors();
}

}  // namespace
}  // namespace rsvp::test
