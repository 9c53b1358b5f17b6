#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "analysis/wording/run_path_wording.h"
#include "support/run_story.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using test::RunStory;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr ThreadId kTop = RunStory::kRoot;
constexpr const char* kInWait4 = "main;libc.so!wait4";

std::vector<std::string> lines_of(const std::vector<RunPathRow>& rows) {
  std::vector<std::string> lines;
  lines.reserve(rows.size());
  for (const RunPathRow& row : rows)
    lines.push_back(fmt::format("{:g} {}: {}", to_milliseconds(row.length), row.name, row.doing));
  return lines;
}

RunPathWords words_of(const Snapshot& snapshot) {
  return run_path_words(snapshot, 8, 8).value();
}

// Each test runs with wake-ups, as root sees them, and without.
class RunPaths : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(KnowsWakers, RunPaths, testing::Bool());

TEST_P(RunPaths, ABuildHasItsLongestChain) {
  RunStory story("make", {.knows_wakers = GetParam()});
  test::play_build(story);
  const RunPathWords words = words_of(story.finish());
  EXPECT_EQ(words.summary, "5.7 s through 4 processes: 5.2 s running, 100 ms runnable, 400 ms waiting");
  EXPECT_THAT(
      lines_of(words.steps),
      ElementsAre("130 make (PID 1000): running, mostly in read_makefile",
                  "4200 cc1plus (PID 1002): running, mostly in parse_expr",
                  "300 as (PID 1004): running, mostly in assemble",
                  testing::StartsWith("1101 ld (PID 1005): 601 ms running, mostly in relocate; 100 ms "
                                      "runnable; 400 ms waiting (disk) in write_output > fsync")));
  if (GetParam()) {
    EXPECT_THAT(words.notes, ElementsAre());
  } else {
    EXPECT_THAT(words.notes, testing::Contains(HasSubstr("3 links of this path are inferred")));
  }
}

TEST_P(RunPaths, AJobThatSleepsCanSetTheLength) {
  RunStory story("make", {.knows_wakers = GetParam()});
  const ThreadId sleeper = story.pass(50ms).fork(kTop, "sleep");
  story.blocks(sleeper, WaitKind::Sleep, "main;libc.so!nanosleep");
  for (int i = 0; i < 40; ++i) {
    const ThreadId job = story.fork(kTop, "cc");
    story.blocks(kTop, WaitKind::Other, kInWait4).pass(50ms).exits(job, kTop);
  }
  story.blocks(kTop, WaitKind::Other, kInWait4).pass(20ms).wakes(sleeper, {}).pass(1ms).exits(sleeper, kTop);
  EXPECT_THAT(
      lines_of(words_of(story.pass(1ms).finish()).programs),
      ElementsAre(testing::StartsWith("2021 sleep: waiting (sleep)"), testing::StartsWith("51 make")));
}

TEST_P(RunPaths, APipelineIsAsSlowAsItsSlowestStage) {
  for (const bool is_writer_slow : {true, false}) {
    RunStory story("sh", {.knows_wakers = GetParam()});
    const ThreadId writer = story.pass(1ms).fork(kTop, "xz", "main;decode");
    const ThreadId reader = story.fork(kTop, "grep", "main;search");
    story.blocks(kTop, WaitKind::Other, kInWait4);
    const ThreadId fast = is_writer_slow ? reader : writer;
    for (int i = 0; i < 500; ++i) {
      story.pass(200us).blocks(fast, WaitKind::Stream, "main;libc.so!read").pass(1800us);
      story.wakes(fast, is_writer_slow ? writer : reader);
    }
    story.pass(100us).exits(writer, kTop).blocks(kTop, WaitKind::Other, kInWait4);
    story.pass(1ms).exits(reader, kTop).pass(1ms);
    const RunPathRow first = words_of(story.finish()).programs.front();
    EXPECT_EQ(first.name, is_writer_slow ? "xz" : "grep");
    EXPECT_EQ(first.doing, is_writer_slow ? "running, mostly in decode" : "running, mostly in search");
    EXPECT_GE(first.length, 1000ms);
  }
}

TEST(RunPath, AHelperThatPollsDoesNotReplaceThePath) {
  RunStory story("cargo", {});
  const ThreadId ticker = story.spawn(kTop, "ticker");
  const ThreadId child = story.fork(kTop, "rustc", "main;check");
  story.blocks(kTop, WaitKind::Other, kInWait4);
  for (int i = 0; i < 30; ++i)
    story.blocks(ticker, WaitKind::Sleep, "work;libc.so!nanosleep").pass(100ms).wakes(ticker, {});
  story.blocks(ticker, WaitKind::Sleep, "work;libc.so!nanosleep").exits(child, kTop);
  story.blocks(kTop, WaitKind::Lock, "main;libc.so!pthread_join").pass(100ms);
  story.wakes(ticker, {}).wakes(kTop, ticker).ends(ticker);
  EXPECT_THAT(
      lines_of(words_of(story.finish()).steps),
      ElementsAre("3000 rustc (PID 1001): running, mostly in check",
                  "100 cargo (PID 1000): waiting (lock or condition) in main > pthread_join, ended by "
                  "ticker in cargo (PID 1000)"));
}

TEST(RunPath, AMomentAtALockDoesNotGiveThePathAway) {
  RunStory story("app", {});
  const ThreadId other = story.fork(kTop, "other", "main;unrelated");
  story.runs(kTop, "main;heavy").pass(1s).blocks(kTop, WaitKind::Lock, "main;libc.so!malloc").pass(20us);
  story.wakes(kTop, other, "main;heavy").pass(10ms);
  EXPECT_THAT(lines_of(words_of(story.finish()).steps),
              ElementsAre("1010.02 app (PID 1000): running, mostly in heavy"));
}

TEST(RunPath, OnlySamplesOnThePathNameAStep) {
  RunStory story("client", {});
  const ThreadId server = story.fork(kTop, "server", "main;warm_up");
  story.pass(3s).blocks(server, WaitKind::Event, "main;libc.so!poll").pass(1s);
  story.wakes(server, kTop, "main;answer").blocks(kTop, WaitKind::Stream, "main;libc.so!recv").pass(500ms);
  story.wakes(kTop, server);
  EXPECT_THAT(lines_of(words_of(story.finish()).steps),
              ElementsAre("4000 client (PID 1000): running, mostly in main",
                          "500 server (PID 1001): running, mostly in answer"));
}

TEST(RunPath, LostRecordsAndAnUnfinishedRunAreStatedAsSuch) {
  RunStory story("make", {});
  const ThreadId child = story.pass(100ms).fork(kTop, "cc");
  story.blocks(kTop, WaitKind::Other, kInWait4).stops(child, Activity::Unknown).pass(1s).runs(child, "main");
  story.exits(child, kTop).blocks(kTop, WaitKind::Other, kInWait4).pass(2s);
  const RunPathWords words = words_of(story.finish(false));
  EXPECT_EQ(words.summary, "3.1 s through 2 processes: 100 ms running, 2.0 s waiting, 1.0 s unknown");
  EXPECT_THAT(words.notes, ElementsAre(HasSubstr("had not ended")));
  EXPECT_EQ(lines_of(words.steps).back(), "1000 cc (PID 1001): unknown");
}

TEST(RunPath, EndsWithTheRootThoughADaemonLivesOn) {
  RunStory story("starter", {});
  story.pass(200ms).fork(kTop, "daemon");
  story.exits(kTop).pass(10s);
  EXPECT_EQ(words_of(story.finish(false)).summary, "200 ms through 1 process: 200 ms running");
}

TEST(RunPath, AChildsEndCountsThoughItIsReportedLate) {
  RunStory story("sh", {.knows_wakers = false});
  const ThreadId child = story.pass(90ms).fork(kTop, "cc");
  story.blocks(kTop, WaitKind::Other, kInWait4).pass(1s).stops(child, Activity::Unknown);
  const Timestamp end = story.now();
  story.pass(5ms).wakes(kTop, child).pass(95ms).add_at(end, ProcessExited{{0}, story.process_of(child)});
  EXPECT_EQ(words_of(story.finish()).summary, "1.2 s through 2 processes: 1.2 s running, 5 ms unknown");
}

TEST(RunPath, AnAttachedProcessHasNone) {
  RunStory story("make", {.is_launched = false});
  test::play_build(story);
  EXPECT_FALSE(story.finish().whole_run);
}

// One lane has a job of a second after every 2,000 short ones. The other lane finishes first.
TEST_P(RunPaths, ALongRunKeepsItsSumsAndItsLongestSteps) {
  constexpr int kJobs = 12'000;
  HistoryLimits limits = kWholeRunLimits;
  limits.samples = 2048;
  limits.switches = 20'000;
  limits.folded_stack_rows = 16;
  RunStory story("make", {.knows_wakers = GetParam(), .limits = limits});
  const auto make_waits = [&]() -> RunStory& { return story.blocks(kTop, WaitKind::Other, kInWait4); };
  ThreadId side = story.fork(kTop, "lint");
  for (int i = 0; i < kJobs; ++i) {
    const bool is_long = i % 2000 == 0;
    const ThreadId job = story.fork(kTop, is_long ? "ld" : "cc", is_long ? "main;relocate" : "main;parse");
    make_waits().pass(1ms).exits(side, kTop);
    if (i + 1 < kJobs) side = story.fork(kTop, "lint");
    make_waits().pass(is_long ? 999ms : 1ms).exits(job, kTop);
  }
  const Snapshot snapshot = story.finish();
  const RunPathWords words = run_path_words(snapshot, 8, 3).value();
  EXPECT_THAT(lines_of(words.programs), ElementsAre("23988 cc, 11,994 processes: running, mostly in parse",
                                                    "6000 ld, 6 processes: running, mostly in relocate"));
  EXPECT_THAT(lines_of(words.steps), ElementsAre("1000 ld (PID 1002): running, mostly in relocate",
                                                 "1000 ld (PID 5002): running, mostly in relocate",
                                                 "1000 ld (PID 9002): running, mostly in relocate"));
  EXPECT_EQ(words.other_steps, "27.0 s in 11,997 shorter steps");
  EXPECT_LE(snapshot.whole_run->steps.size(), 512U);
  EXPECT_LT(snapshot.threads.size(), std::size_t{2 * kJobs} + 1);
}

TEST(RunPath, AProcessIsCountedOnceThoughThePathBranchesWithinIt) {
  StepTree tree;
  const Snapshot state;
  const auto step_of = [](Duration length) {
    RunStep step;
    step.add_piece(Activity::Running, Timestamp(), Timestamp(length));
    return step;
  };
  StepTree::NodeId branch = tree.extend({}, ProcessId{0}, step_of(1ms));
  StepTree::NodeId end = tree.extend(branch, ProcessId{0}, step_of(1ms));
  for (std::uint32_t process = 1; process <= 600; ++process) end = tree.extend(end, {process}, step_of(1s));
  tree.compact(std::array{&branch, &end}, {}, state);
  const RunPath path = std::move(tree).take_path(end, state);
  ASSERT_EQ(path.rest.size(), 1U);
  EXPECT_EQ(path.steps.size() + path.rest[0].processes, 601U);
  EXPECT_EQ(total_of(path).length(), 600s + 2ms);
}

// Also where the records contradict each other, as they may after losses.
RC_GTEST_PROP(RunPath, StepsAddUpToTheRunWhateverTheSwitches, ()) {
  const auto pick = [](std::size_t count) {
    return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, count));
  };
  RunStory story("root", {.knows_wakers = pick(2) == 0});
  std::vector<ThreadId> threads{kTop};
  const auto any_thread = [&] { return threads[pick(threads.size())]; };
  story.pass(1ms);
  for (std::size_t i = pick(150); i > 0; --i) {
    const ThreadId thread = any_thread();
    const std::size_t action = pick(9);
    if (action < 2) story.blocks(thread, static_cast<WaitKind>(pick(kWaitKindCount)), kInWait4);
    if (action == 2 || action == 3) story.wakes(thread, any_thread());
    if (action == 4)
      story.stops(thread, static_cast<Activity>(pick(4)), {static_cast<Waker::Kind>(pick(4)), any_thread()});
    if (action == 5) threads.push_back(story.fork(thread, "child"));
    if (action == 6) threads.push_back(story.spawn(thread, "thread"));
    if (action == 7 && thread != kTop) story.ends(thread);
    if (action == 8) story.add(ThreadsSwitched{{{story.now() - 300ms, thread, Activity::Runnable}}});
    story.pass(static_cast<int>(pick(3)) * 7ms);
  }
  const Snapshot snapshot = story.finish();
  RC_ASSERT(total_of(*snapshot.whole_run).length() == story.now() - snapshot.start);
}

}  // namespace
}  // namespace rsvp
