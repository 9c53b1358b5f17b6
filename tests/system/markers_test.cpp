#include <fmt/core.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "platform/process/launch.h"
#include "system/support/mark_log.h"
#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

FOR_EACH_SAMPLER(Markers);

// Attaches to a program that waits at its first "wait" step.
struct MarkingProgram {
  MarkingProgram(const std::string& sampler, const Command& command, const ChildSetup& setup = {})
      : child(command, setup), log((child.read_line(), child.pid()), sampler) {
    log.start();
    log.catch_up();
  }
  void go_to_next_wait() {
    child.send();
    while (child.read_line() != "ready" && !testing::Test::HasFailure())
      EXPECT_NE(child.status("State")[0], 'Z');
    log.catch_up();
  }
  void go_to_end() {
    child.close_input();
    log.finish();
  }

  Child child;
  MarkLog log;
};

Command marks_program(const Command& steps) {
  return Command{target("marks")} + steps;
}

std::string load_step() {
  return "load=" + target("libmarking_plugin.so");
}

// The program is over before rsvp first looks at it.
std::unique_ptr<MarkLog> log_of_launch(const std::string& sampler, const Command& command) {
  LaunchedProgram program({.command = command});
  auto log = std::make_unique<MarkLog>(program.pid().value, sampler, program.path());
  program.start();
  siginfo_t end{};
  waitid(P_PID, static_cast<id_t>(program.pid().value), &end, WEXITED | WNOWAIT);
  log->start();
  log->finish();
  waitpid(program.pid().value, nullptr, 0);
  return log;
}

void expect_each_kind_of_mark(const std::string& sampler, const std::string& path) {
  MarkingProgram program(
      sampler, {path, "wait", "begin=level", "time", "frames=1", "time", "expecting=8.5", "expecting=nan",
                "start=7", "hand=9", "thread", "tid", "take=9", "finish=7", "end=level"});
  program.go_to_end();
  const MarkLog& log = program.log;
  ASSERT_THAT(log.lines, ElementsAre("begin level", "frame", "frame of 8.5", "frame", "job 7", "hand 9",
                                     "take 9", "finish 7", "end level"));
  EXPECT_THAT(log.warnings, IsEmpty());
  const double frame_ms = to_milliseconds(log.marks[1].time.time_since_epoch());
  EXPECT_GE(frame_ms, std::stod(program.child.read_line()) - 0.001);
  EXPECT_LE(frame_ms, std::stod(program.child.read_line()) + 0.001);
  EXPECT_EQ(log.tids.at(std::get<HandedOff>(log.marks[5].what).thread).value, program.child.pid());
  EXPECT_EQ(log.tids.at(std::get<TakenUp>(log.marks[6].what).thread).value,
            std::stoi(program.child.read_line()));
}

TEST_P(Markers, EachKindArrivesWithItsTimeAndThread) {
  expect_each_kind_of_mark(GetParam(), target("marks"));
}

TEST_P(Markers, NeedNoPrivilege) {
  SKIP_UNLESS_ROOT("or else every test here shows it");
  if (GetParam() == "perf" && !perf_is_allowed(true))
    GTEST_SKIP() << "ordinary users get no perf events here";
  const Scratch scratch;
  const std::string path = scratch.copy(target("marks"));
  const uid_t user = *ordinary_user().user;
  const auto as_user = [&] {
    if (setgroups(0, nullptr) != 0 || setgid(user) != 0 || setuid(user) != 0) _exit(2);
    prctl(PR_SET_DUMPABLE, 1);
    expect_each_kind_of_mark(GetParam(), path);
    _exit(HasFailure() || log_of_launch(GetParam(), {path, "frames=5"})->frames != 5 ? 1 : 0);
  };
  EXPECT_EXIT(as_user(), testing::ExitedWithCode(0), "");
}

TEST_P(Markers, AProgramThatIsOverAtOnceKeepsEveryFrame) {
  const auto log = log_of_launch(
      GetParam(), marks_program({"frames=3", load_step(), "plugin", "unload", "frames=1", "crash"}));
  EXPECT_THAT(log->lines, ElementsAre("frame", "frame", "frame", "frame of 2", "frame"));
  EXPECT_THAT(log->warnings, IsEmpty());
}

TEST_P(Markers, TheLastFramesBeforeACrashCount) {
  MarkingProgram program(GetParam(), marks_program({"wait", "frames=100", "crash"}));
  program.go_to_end();
  EXPECT_EQ(program.log.frames, 100U);
  EXPECT_EQ(program.child.wait(), 128 + SIGSEGV);
}

TEST_P(Markers, OnlyWhatIsStillOpenComesFromBeforeTheAttach) {
  for (const std::string flood : {"scenes=1", "scenes=5000"}) {
    MarkingProgram program(GetParam(), marks_program({"begin=game", "begin=menu", "end=menu", "begin=level",
                                                      flood, "frames=5000", "start=1", "wait", "finish=1",
                                                      "frames=1", "end=level", "end=level"}));
    program.go_to_end();
    // The second end is the program's mistake.
    EXPECT_THAT(program.log.lines,
                ElementsAre("begin game", "begin level", "frame", "end level", "end level"));
    EXPECT_THAT(program.log.warnings, IsEmpty());
  }
}

TEST_P(Markers, LibrariesComeAndGoAndTheirMarksAreMergedInOrder) {
  MarkingProgram program(
      GetParam(), marks_program({load_step(), "wait", "plugin", "frames=1", "plugin", "unload", load_step(),
                                 "plugin", "wait", "unload", "frames=1", "wait"}));
  program.go_to_next_wait();
  program.go_to_next_wait();
  program.go_to_end();
  EXPECT_THAT(program.log.lines, ElementsAre("frame of 2", "frame", "frame of 2", "frame of 2", "frame"));
  EXPECT_THAT(program.log.warnings, IsEmpty());
}

TEST_P(Markers, AnExecEndsWhatWasOpen) {
  MarkingProgram program(
      GetParam(), marks_program({"wait", "begin=old", "start=1", "frames=1", "exec", "frames=1", "wait"}));
  program.go_to_next_wait();
  program.go_to_end();
  EXPECT_THAT(program.log.lines,
              ElementsAre("begin old", "job 1", "frame", "end old", "lost transactions", "lost 0", "frame"));
}

TEST_P(Markers, AChildHasARingAndAThreadOfItsOwn) {
  MarkingProgram parent(GetParam(), marks_program({"wait", "begin=both", "frames=1", "fork", "tid", "wait",
                                                   "frames=2", "end=both"}));
  parent.child.send();
  const pid_t pid = std::stoi(parent.child.read_line());
  MarkLog child(pid, GetParam());
  child.start();
  child.catch_up();
  parent.go_to_end();
  child.finish();
  EXPECT_THAT(parent.log.lines, ElementsAre("begin both", "frame"));
  ASSERT_THAT(child.lines, ElementsAre("frame", "frame"));
  EXPECT_EQ(child.tids.at(std::get<FrameEnded>(child.marks[0].what).thread).value, pid);
}

TEST_P(Markers, ARingThatIsNotSharedIsReadFromMemory) {
  const Command steps{"thread", "wait", "frames=7", "wait"};
  const std::vector<std::pair<Command, ChildSetup>> ways{
      {{target("marks_privately")}, {}},
      {marks_program({"replace_files"}), {}},
      {marks_program({}), {.refused_system_calls = {SYS_memfd_create}}},
      {marks_program({}), {.limits = {{RLIMIT_FSIZE, 4096}}}}};
  for (const auto& [command, setup] : ways) {
    MarkingProgram program(GetParam(), command + steps, setup);
    program.go_to_next_wait();
    program.go_to_end();
    EXPECT_EQ(program.log.frames, 7U);
    EXPECT_THAT(program.log.warnings, ElementsAre(HasSubstr("the last marks")));
  }
}

TEST_P(Markers, ALibraryThatCannotAnnounceItselfIsFoundByItsNote) {
  MarkingProgram program(GetParam(), marks_program({"wait", load_step(), "wait", "plugin"}),
                         {.refused_system_calls = {SYS_socket}});
  program.go_to_next_wait();
  program.log.catch_up();  // ptrace learns of a library only now and then
  program.go_to_end();
  EXPECT_THAT(program.log.lines, ElementsAre("frame of 2"));
}

TEST_P(Markers, AContainerHasItsOwnTidsAndClock) {
  const Command contained{"unshare", "--pid", "--time", "--monotonic=5000", "--fork", "--kill-child"};
  if (Child(contained + Command{"true"}).wait() != 0) GTEST_SKIP() << "needs the right to make namespaces";
  Child container(contained + marks_program({"wait", "frames=1", "wait"}));
  ASSERT_EQ(container.read_line(), "ready");
  const pid_t pid = std::stoi(read_file(fmt::format("/proc/{0}/task/{0}/children", container.pid())));
  MarkLog log(pid, GetParam());
  log.start();
  log.catch_up();
  container.close_input();
  log.finish();
  ASSERT_THAT(log.lines, ElementsAre("frame"));
  EXPECT_EQ(log.tids.at(std::get<FrameEnded>(log.marks[0].what).thread).value, pid);
}

// As under Yama, where perf works on one's own programs and reading their memory does not.
TEST(MarkerRing, IsFoundAmongTheDescriptorsWhereMemoryIsClosed) {
  SKIP_UNLESS_PERF();
  Child program(marks_program({"wait", "frames=20"}));
  ASSERT_EQ(program.read_line(), "ready");
  Profiler rsvp({"--sampler", "perf", program.pid_text()}, {.refused_system_calls = {SYS_process_vm_readv}});
  rsvp.wait_until_attached();
  program.send();
  const Results results = rsvp.finish();
  EXPECT_EQ(results.json["frames"]["count"], 20) << results;
}

TEST(MarkerRing, AnOverrunIsCountedAndLeavesOtherLanesAlone) {
  const auto log = log_of_launch("ptrace", marks_program({"begin=a", "start=1", "frames=10000", "finish=1"}));
  EXPECT_EQ(log->frames, 4096U);
  EXPECT_THAT(std::vector(log->lines.begin(), log->lines.begin() + 4),
              ElementsAre("begin a", "job 1", "lost 5904", "frame"));
  EXPECT_EQ(log->lines.back(), "finish 1");
  EXPECT_THAT(log->warnings, ElementsAre(HasSubstr("outer loop")));
}

TEST(MarkerRing, EveryFrameOfAFloodIsReadOrCounted) {
  MarkingProgram program("ptrace", marks_program({"wait", "frames=3000000"}));
  program.go_to_end();
  EXPECT_EQ(program.log.frames + program.log.lost_frames, 3000000U);
}

TEST(MarkerRing, ThreadsThatMarkAtOnceKeepTheirOwnOrder) {
  MarkingProgram program("ptrace", marks_program({"wait", "crowd=1000"}));
  program.go_to_end();
  std::map<ThreadId, std::uint64_t> counts;
  for (const Event& event : program.log.marks) {
    const auto& mark = std::get<HandedOff>(event.what);
    ASSERT_EQ(mark.key.value, counts[mark.thread]++);
  }
  EXPECT_THAT(counts, testing::AllOf(testing::SizeIs(4), testing::Each(testing::Pair(testing::_, 1000))));
}

TEST(MarkerRing, DamageIsReportedAndDoesNotHarmTheProgram) {
  for (const std::string step : {"scribble=0", "scribble=64"}) {
    MarkingProgram program("ptrace", marks_program({"wait", step, "wait"}));
    program.go_to_next_wait();
    program.go_to_end();
    EXPECT_EQ(program.log.frames, 0U);
    EXPECT_THAT(program.log.warnings, ElementsAre(HasSubstr("stray write")));
    EXPECT_EQ(program.child.wait(), 0);
  }
}

TEST(MarkerHeader, CutsALongNameBetweenCharacters) {
  const std::string fits(40, 'a');
  const auto log =
      log_of_launch("ptrace", marks_program({"begin=" + fits + "b", "begin=" + fits.substr(2) + "€"}));
  EXPECT_THAT(log->lines, ElementsAre("begin " + fits, "begin " + fits.substr(2)));
}

TEST(MarkerHeader, KeepsANameOfAnyLengthThatFits) {
  Command steps;
  std::vector<std::string> expected;
  for (std::string name; name.size() <= 40; name += static_cast<char>('A' + name.size())) {
    steps.push_back("begin=" + name);
    expected.push_back("begin " + name);
  }
  EXPECT_EQ(log_of_launch("ptrace", marks_program(steps))->lines, expected);
}

TEST(MarkerHeader, ClosesItsOwnDescriptorsAndNoOthers) {
  Child program(marks_program({"count_files", load_step(), "unload", "fork", "count_files", load_step(),
                               "replace_files", "unload", "count_files"}));
  const std::string at_first = program.read_line();
  EXPECT_EQ(program.read_line(), at_first);
  EXPECT_EQ(program.read_line(), "61");
}

TEST(MarkerHeader, LeavesAFileOfAnotherDeviceWithItsInodeNumberOpen) {
  EXPECT_EQ(Child(marks_program({"share_inode", "fork", "use_file"})).read_line(), "still mine");
}

TEST(MarkerHeader, OpensRsvpOnItsProcessAndLeavesNoChild) {
  const Scratch scratch;
  std::ofstream(scratch / "rsvp") << "#!/bin/sh\necho \"$@\" > \"$0.arguments\"\n";
  std::filesystem::permissions(scratch / "rsvp", std::filesystem::perms::owner_all);
  Child program(marks_program({"open"}), {.environment = {{"PATH", scratch.path()}, {"RSVP_PROGRAM", ""}}});
  EXPECT_EQ(program.read_line(), "0, no child");
  EXPECT_TRUE(eventually([&] { return read_file(scratch / "rsvp.arguments") == program.pid_text() + "\n"; }));

  Child without(marks_program({"open"}), {.environment = {{"RSVP_PROGRAM", scratch / "missing"}}});
  EXPECT_EQ(without.read_line(), fmt::format("{}, no child", ENOENT));
}

TEST(MarkerHeader, CompilesAway) {
  const std::string binary = read_file(target("strict_disabled"));
  if (binary.empty()) GTEST_SKIP() << "needs gcc";
  EXPECT_EQ(binary.find("rsvp"), std::string::npos);
}

using MarkedBuild = testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(, MarkedBuild,
                         testing::Values("gcc_lto", "gcc_static", "gcc_gold_not_pie", "gcc_mold_cxx",
                                         "clang_lld_unoptimised", "clang_gold_thin_lto_cxx"),
                         [](const auto& run) { return run.param; });

TEST_P(MarkedBuild, HasOneRingAndANoteThatLeadsToIt) {
  const std::string path = target("strict_" + GetParam());
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "its compiler or linker is not installed";
  MarkingProgram program("ptrace", {path});
  program.go_to_end();
  EXPECT_THAT(program.log.lines, ElementsAre("begin whole", "frame", "frame of 2", "job 1", "hand 2",
                                             "take 2", "finish 1", "end whole"));
  EXPECT_THAT(program.log.warnings, IsEmpty());
}

}  // namespace
}  // namespace rsvp::test
