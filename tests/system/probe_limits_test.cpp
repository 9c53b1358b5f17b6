#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>

#include "system/support/probing.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using ProbedTargets = EachWayToProbe;
INSTANTIATE_TEST_SUITE_P(, ProbedTargets, two_ways_to_probe(), name_of_way);

// As root, the inputs take the debug registers, so the transaction gets uprobes.
TEST_P(ProbedTargets, LeaveATargetUnharmedWhenRsvpIsKilled) {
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

TEST_F(Probe, StopsWatchingAFunctionThatIsCalledAllTheTime) {
  const Results results = Profiler({"--frame-function", "tick", "--", target("ticks"), "hot"}).finish();
  EXPECT_THAT(results.json.at("warnings").dump(), HasSubstr("over 10000 calls a second")) << results;
  EXPECT_TRUE(results.json.at("frames").is_null()) << results;
}

TEST_F(Probe, ReportsCallsThatWereLostWhileRsvpWasStopped) {
  Child program({target("ticks"), "serve"}, ordinary_user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log({"--sampler", "perf", "--frame-function", "tick", program.pid_text()}, ordinary_user());
  log.wait_for_rounds();
  ask_target(program);
  log.wait_for_rounds();
  kill(log.process().pid(), SIGSTOP);
  ASSERT_TRUE(eventually([&] { return log.process().status("State").starts_with('T'); }));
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
              ElementsAre(AllOf(StartsWith("--frame-function tik: rsvp has found no such"),
                                HasSubstr("did you mean tick?")),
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
  EventLog log({"--sampler", "ptrace", "--frame-function", "tick", "--", target("ticks")},
               {.refused_system_calls = {SYS_perf_event_open}});
  log.finish();
  EXPECT_THAT(log.details_of("warning"), ElementsAre(AllOf(HasSubstr("seccomp"), HasSubstr("markers"))));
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

TEST_F(Probe, AsksForTheScopesOfAName) {
  EventLog log({"--frame-function", "delegate", "--", target("handlers")}, {});
  log.finish();
  EXPECT_THAT(log.details_of("warning"),
              ElementsAre(testing::EndsWith("its classes and namespaces; did you mean server::delegate?")));
}

}  // namespace
}  // namespace rsvp::test
