#include <sys/syscall.h>

#include <csignal>
#include <thread>

#include "platform/clock.h"
#include "platform/sources/suspender.h"
#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

struct Tier {
  std::string name;
  std::string sampler = "perf";
  bool is_ordinary_user = false;
  std::vector<int> refused_system_calls;
};

class Trees : public testing::TestWithParam<Tier> {
 protected:
  void SetUp() override {
    if (!perf_is_allowed(GetParam().is_ordinary_user)) GTEST_SKIP() << "perf events are refused here";
  }

  static ChildSetup user() { return GetParam().is_ordinary_user ? ordinary_user() : ChildSetup{}; }

  static Profiler profiler(const Command& arguments) {
    ChildSetup setup = user();
    setup.refused_system_calls = GetParam().refused_system_calls;
    return Profiler(Command{"--sampler", GetParam().sampler} + arguments, setup);
  }

  static Results profile_workers(const Command& options) {
    Child program({target("family"), "workers"}, user());
    EXPECT_EQ(program.read_line(), "ready");
    Profiler attached = profiler(options + Command{program.pid_text()});
    attached.wait_until_attached();
    program.close_input();
    return attached.finish();
  }
};

INSTANTIATE_TEST_SUITE_P(, Trees,
                         testing::Values(Tier{"best"}, Tier{"user", "perf", true},
                                         Tier{"no_bpf", "perf", false, {SYS_bpf}}, Tier{"ptrace", "ptrace"},
                                         Tier{"ptrace_user", "ptrace", true}),
                         [](const auto& run) { return run.param.name; });

TEST_P(Trees, HaveTheWorkersThatWereThere) {
  const Results results = profile_workers({});
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_NEAR(results.count(";main;*;handle;"), 400, 60) << results;
  const json& processes = results.json.at("processes");
  ASSERT_EQ(processes.size(), 3U) << results;
  EXPECT_EQ(processes[1].at("parent"), processes[0].at("pid"));
}

TEST_P(Trees, LeaveChildrenOutWhenAsked) {
  const Results results = profile_workers({"--no-children"});
  EXPECT_EQ(results.count(";handle;"), 0) << results;
  EXPECT_EQ(results.json.at("threads").size(), 1U) << results;
}

TEST_P(Trees, WatchANamedFunctionInEachProcess) {
  const Results results = profile_workers({"--transaction", "handle"});
  EXPECT_EQ(results.json.at("transactions").at(0).at("count"), 40) << results;
  EXPECT_THAT(results.errors, Not(HasSubstr("no call was seen")));
}

TEST_P(Trees, GoOnInADaemon) {
  const Results results = profiler({"--", target("family"), "daemon"}).finish();
  ASSERT_EQ(results.status, 0) << results;
  // ptrace begins only once it has heard of the process.
  EXPECT_NEAR(results.count(";main;serve;"), 300, GetParam().sampler == "ptrace" ? 80 : 30) << results;
}

TEST_P(Trees, CountTheTimeOfBriefProcessesAndNameTheirStacks) {
  const Results results = profiler({"--", target("family"), "brief"}).finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json.at("processes").size(), 51U) << results;
  if (GetParam().sampler == "ptrace") {
    EXPECT_GT(results.samples() + results.sampling("lost"), 400)
        << "what ptrace misses must show as lost" << results;
    return;
  }
  EXPECT_NEAR(results.count(";_start;*;main;brief_work;"), 500, 60) << results;
  EXPECT_LT(results.share(";[incomplete];"), 0.01) << results;
}

TEST_P(Trees, KeepTheMarksOfTwoProcessesApart) {
  const Results results = profiler({"--", target("marking_family")}).finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json.at("transactions").at(0).at("count"), 60) << results;
  EXPECT_EQ(results.json.at("frames").at("count"), 30) << results;
}

TEST(Tree, IsListedWhereThereAreNoPerfEventsEither) {
  const Results results =
      Profiler({"--sampler", "ptrace", "--", "/bin/sh", "-c", target("deep_recursion") + "; true"},
               {.refused_system_calls = {SYS_bpf, SYS_perf_event_open}})
          .finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_GT(results.count(";leaf;"), 450) << results;
  EXPECT_THAT(results.errors, HasSubstr("brief ones and daemons can be missed"));
}

TEST(Tree, AChildThatDiesWhileItIsTracedReachesItsParentAtOnce) {
  Child shell({"sh", "-c", "(while :; do :; done) & echo $!; wait $!; echo $?"});
  const Process child(Pid{std::stoi(shell.read_line())});
  // A thread of its own, since a suspender changes its thread's signals and priority.
  std::jthread([&] {
    Suspender suspender(
        child, [&](Tid, const Suspender::Stop&) { kill(child.pid().value, SIGKILL); }, [](Tid) {});
    suspender.request({child.pid().value}, false);
    EXPECT_TRUE(eventually([&] {
      suspender.serve_until(monotonic_now());
      return shell.output().ends_with("137\n");
    }));
  });
}

TEST(Tree, CanBeSeveralThatAreUnrelated) {
  SKIP_UNLESS_PERF();
  Child first({target("deep_recursion"), "200"});
  Child second({target("family"), "workers"});
  ASSERT_EQ(first.read_line() + second.read_line(), "readyready");
  Profiler profiler({"-p", first.pid_text() + "," + second.pid_text(), "--process", "family"});
  profiler.wait_until_attached();
  first.close_input();
  second.close_input();
  const Results results = profiler.finish();
  EXPECT_GT(results.count(";handle;"), 340) << results;
  EXPECT_EQ(results.count(";leaf;"), 0) << results;
}

TEST(Tree, NeverHasRsvpItself) {
  SKIP_UNLESS_PERF();
  const Scratch scratch;
  Child shell(
      {"/bin/sh", "-c", std::string(RSVP_PROGRAM) + " -d 0.3 -o " + scratch / "run.json" + " $$; true"});
  ASSERT_EQ(shell.wait(), 0);
  EXPECT_EQ(json::parse(read_file(scratch / "run.json")).at("threads").size(), 1U);
}

TEST(Tree, KeepsCommandLinesOutOfFilesUnlessAsked) {
  SKIP_UNLESS_BPF();
  const Scratch scratch;
  for (const bool is_asked : {false, true}) {
    const Command options = is_asked ? Command{"--include-args"} : Command{};
    Profiler(options + Command{"-o", scratch / "run.rsvp", "--", target("family"), "brief"}).finish();
    const Results results = Profiler({"--include-args", scratch / "run.rsvp"}).finish();
    EXPECT_EQ(results.json.dump().find("a-secret") != std::string::npos, is_asked) << results;
  }
}

TEST(Tree, ShowsWhereAChildCrashed) {
  SKIP_UNLESS_BPF();
  const Results results = profile_launch("perf", {target("family"), "crash"});
  EXPECT_THAT(results.text, testing::AllOf(HasSubstr("SIGSEGV"), HasSubstr("write_badly"))) << results;
  EXPECT_GT(results.count(";serve;"), 270) << results;
}

TEST(Tree, IsTracedFromInsideAPidNamespace) {
  SKIP_UNLESS_BPF();
  const Results results =
      Profiler({"--", target("family"), "brief"}, {}, {"unshare", "--pid", "--fork", "--mount-proc"})
          .finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json.at("waits").at("knows_wakers"), true);
  EXPECT_NEAR(results.count(";main;brief_work;"), 500, 60) << results;
}

TEST(Tree, SaysWhatIsMissingWithoutBpf) {
  SKIP_UNLESS_BPF();
  const Results results =
      Profiler({"--", target("family"), "child"}, {.refused_system_calls = {SYS_bpf}}).finish();
  EXPECT_THAT(results.errors,
              HasSubstr("are missing or inferred, since the kernel refuses rsvp's BPF programs"));
}

class PathsAcrossProcesses : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, PathsAcrossProcesses, testing::Values("pipe", "unix", "tcp", "futex", "exit"),
                         [](const auto& run) { return run.param; });

TEST_P(PathsAcrossProcesses, LeadToTheFunctionThatWasWaitedFor) {
  SKIP_UNLESS_BPF();
  Child program({target("relay"), GetParam()});
  ASSERT_EQ(program.read_line(), "ready");
  const Results results = profile_attached("perf", program);
  double in_child = 0;
  for (const json& step : results.json.at("transactions").at(0).at("outliers").at(0).at("critical_path")) {
    if (step.at("pid") != program.pid() && step.at("stack").dump().find("slow_part") != std::string::npos)
      in_child += step.at("ms").get<double>();
  }
  EXPECT_GT(in_child, 50) << results;
}

}  // namespace
}  // namespace rsvp::test
