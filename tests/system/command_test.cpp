#include <csignal>
#include <fstream>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Run, ExitStatusTellsUsageFromFailure) {
  EXPECT_EQ(Child({RSVP_PROGRAM, "--help"}).wait(), 0);
  EXPECT_EQ(Child({RSVP_PROGRAM, "--rate", "fast", "1"}).wait(), 2);
  EXPECT_EQ(Child({RSVP_PROGRAM, "no-such-process-anywhere"}).wait(), 1);
  Child missing({RSVP_PROGRAM, "-o", "-", "--", "/no/such/program"});
  EXPECT_EQ(missing.wait(), 1);
  EXPECT_THAT(missing.errors(), HasSubstr("cannot run /no/such/program: No such file"));
}

TEST(Run, AttachesByALongNameInAnyCase) {
  const Scratch scratch;
  const std::string suffix = "-with-a-very-long-name-" + std::to_string(getpid());
  Child program({scratch.copy(target("counts_signals"), "Game" + suffix)});
  ASSERT_EQ(program.read_line(), "ready");
  program.send();
  const Results results = Profiler({"-d", "200ms", "game" + suffix}).finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json["target"]["pid"], program.pid());
  EXPECT_TRUE(results.json["exit"].is_null());
}

TEST(Run, CtrlCEndsTheRunAndStillWritesReports) {
  Child program({target("counts_signals")});
  ASSERT_EQ(program.read_line(), "ready");
  program.send();
  Profiler profiler({program.pid_text()});
  profiler.wait_until_attached();
  const Results results = profiler.interrupt();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_GT(results.count(";main;stay_busy;"), 0);
  program.send();
  EXPECT_EQ(program.read_line(), "0 0");
}

TEST(Run, ProfilesFromTheFirstInstruction) {
  SKIP_UNLESS_PERF();
  // The loader takes a millisecond or more for as many libraries as rsvp has.
  const Results results = Profiler({"-r", "20000", "--", RSVP_PROGRAM, "--version"}).finish();
  EXPECT_THAT(results.json["modules"].dump(), HasSubstr("ld-linux"));
  EXPECT_EQ(results.json["exit"]["code"], 0);
}

TEST(Run, ListsAThreadOnceThroughLaunchAndExec) {
  const Results results = profile_launch("auto", {"sh", "-c", "exec \"$0\" 10", target("planted")});
  ASSERT_EQ(results.json["threads"].size(), 1U) << results;
  EXPECT_EQ(results.json["threads"][0]["name"], "planted");
}

TEST(Run, TellsHowTheTargetEnded) {
  EXPECT_EQ(profile_launch("auto", {"sh", "-c", "exit 3"}).json["exit"]["code"], 3);
  const Results killed = profile_launch("auto", {"sh", "-c", "kill -TERM $$"});
  EXPECT_EQ(killed.json["exit"]["signal"], SIGTERM);
  EXPECT_THAT(killed.text, HasSubstr("was killed by signal 15 (SIGTERM)"));
}

TEST(Run, ALaunchedProgramInheritsWhatItWouldWithoutRsvp) {
  const Command show{"sh", "-c", "grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n; ls /proc/self/fd"};
  Child direct(show);
  const Scratch scratch;
  Child launched(Command{RSVP_PROGRAM, "-o", scratch / "run.txt", "--"} + show);
  ASSERT_EQ(direct.wait(), 0);
  ASSERT_EQ(launched.wait(), 0);
  EXPECT_EQ(launched.output(), direct.output());
}

TEST(Run, WithoutADisplayItSaysSoAndPrintsATextReport) {
  Child rsvp({RSVP_PROGRAM, "--", target("planted"), "10"});
  rsvp.close_input();
  ASSERT_EQ(rsvp.wait(), 0);
  EXPECT_THAT(rsvp.errors(), AllOf(HasSubstr("display"), HasSubstr("printing a text report")));
  EXPECT_THAT(rsvp.output(), AllOf(HasSubstr("rsvp - "), HasSubstr("Incoming"), HasSubstr("Hot lines")));
}

TEST(Run, AReportOnStandardOutputIsNotMixedWithTheProgramsOwn) {
  Child rsvp({RSVP_PROGRAM, "--format", "json", "-o", "-", "--", "echo", "hello"});
  ASSERT_EQ(rsvp.wait(), 0);
  EXPECT_EQ(nlohmann::json::parse(rsvp.output())["format"], 1);
  EXPECT_THAT(rsvp.errors(), HasSubstr("hello\n"));
}

TEST(Run, AnUnwritablePathIsRefusedBeforeTheRunAndNothingIsLost) {
  const Scratch scratch;
  std::ofstream(scratch / "old.txt") << "keep me";
  Child rsvp({RSVP_PROGRAM, "-o", scratch / "old.txt", "-o", scratch / "new.json", "-o",
              scratch / "missing/run.txt", "--", "echo", "ran"});
  EXPECT_EQ(rsvp.wait(), 1);
  EXPECT_THAT(rsvp.errors(), HasSubstr("missing/run.txt: No such file or directory; create its folder"));
  EXPECT_EQ(rsvp.output(), "");
  EXPECT_EQ(read_file(scratch / "old.txt"), "keep me");
  EXPECT_FALSE(std::filesystem::exists(scratch / "new.json"));
}

TEST(Run, AFullDiskFailsOneReportAndNotTheOthers) {
  const Scratch scratch;
  std::ofstream(scratch / "run.json") << std::string(100'000, 'x');
  Child rsvp({RSVP_PROGRAM, "-o", "/dev/full", "-o", scratch / "run.json", "--", "true"});
  EXPECT_EQ(rsvp.wait(), 1);
  EXPECT_THAT(rsvp.errors(), HasSubstr("cannot write /dev/full: No space left"));
  EXPECT_EQ(nlohmann::json::parse(read_file(scratch / "run.json"))["format"], 1);
}

TEST(Run, ShowsProgressOnATerminal) {
  const std::string command =
      std::string("'" RSVP_PROGRAM "' -o /dev/null -- '") + target("planted") + "' 30 </dev/null";
  Child terminal({"script", "--quiet", "--return", "--command", command, "/dev/null"});
  ASSERT_EQ(terminal.wait(), 0) << terminal.output();
  EXPECT_THAT(terminal.output(), testing::ContainsRegex("planted: .* samples .*Ctrl-C ends the run"));
}

TEST(Run, FiltersThreadsAndMergesFunctions) {
  const Results results = Profiler({"--thread", "bursty", "--merge", "burn", "--merge", "churn", "--merge",
                                    "typo", "--", target("uneven_threads")})
                              .finish();
  EXPECT_EQ(results.json["threads"].size(), 1U);
  EXPECT_GT(results.own("bursty"), 0.8 * results.samples()) << results;
  EXPECT_THAT(results.errors, HasSubstr("no sampled function is called typo"));
}

}  // namespace
}  // namespace rsvp::test
