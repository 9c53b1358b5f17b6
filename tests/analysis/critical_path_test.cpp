#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "analysis/path_story.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using test::PathStory;
using testing::ElementsAre;

constexpr const char* kAtMutex = "main;update;libc.so!pthread_mutex_lock;libc.so!futex_wait";
constexpr const char* kAtCondition = "main;await;libc.so!pthread_cond_wait";

TEST(CriticalPath, AMutexHolderCountsOnlyWhileItIsWaitedFor) {
  PathStory story;
  story.parks("holder").wait(1ms);
  story.begin().wakes("holder", "main");
  story.side_by_side(5, "main;prepare", "main", "work;slow", "holder");
  story.blocks("main", WaitKind::Lock, kAtMutex)
      .samples(40, "work;slow", "holder")
      .wakes("main", "holder")
      .samples(3, "main;finish");
  story.end();
  EXPECT_THAT(story.path(), ElementsAre("main 5 running in prepare", "holder 40 running in slow",
                                        "main 3 running in finish"));
  const std::vector<PathStep> path = story.snapshot().transactions[0].kept[0]->path;
  EXPECT_EQ(path[1].link, PathStep::Link::Awaited);
  EXPECT_EQ(path[2].link, PathStep::Link::Woken);
  EXPECT_EQ(place_text(story.snapshot(), path[2].woken_in, Activity::Waiting), "update > pthread_mutex_lock");
}

TEST(CriticalPath, FollowsAChainPastABusyBystander) {
  PathStory story;
  story.parks("parser").switches("bystander", Activity::Running);
  story.parks("reader").wait(1ms);
  story.begin().samples(2, "main;ask").wakes("parser", "main").blocks("main", WaitKind::Lock, kAtCondition);
  story.side_by_side(10, "work;parse", "parser", "spin", "bystander");
  story.wakes("reader", "parser");
  story.parks("parser")
      .blocks("reader", WaitKind::Disk, "work;load;libc.so!read")
      .samples(20, "spin", "bystander");
  story.wakes("reader").samples(4, "work;decode", "reader").wakes("main", "reader").samples(1, "main;show");
  story.end();
  EXPECT_THAT(story.path(), ElementsAre("main 2 running in ask", "parser 10 running in parse",
                                        "reader 20 waiting (disk) in load > read, ended by I/O",
                                        "reader 4 running in decode", "main 1 running in show"));
}

TEST(CriticalPath, TheSlowestBranchOfAFanOutWins) {
  PathStory story;
  story.begin().samples(1, "main;split");
  for (const char* name : {"fast", "slow"})
    story.switches(name, Activity::Runnable, {Waker::Kind::Creator, story.thread("main")})
        .switches(name, Activity::Running);
  story.blocks("main", WaitKind::Lock, "main;libc.so!pthread_join");
  story.side_by_side(20, "work;small", "fast", "work;large", "slow");
  story.wakes("main", "fast").blocks("main", WaitKind::Lock, "main;libc.so!pthread_join");
  story.samples(2, "work;large", "slow").wakes("main", "slow").samples(1, "main;merge");
  story.end();
  EXPECT_THAT(story.path(),
              ElementsAre("main 1 running in split", "slow 22 running in large", "main 1 running in merge"));
}

TEST(CriticalPath, AMomentAtALockDoesNotBlameItsHolder) {
  PathStory story;
  story.parks("other").wait(1ms);
  story.begin().wakes("other", "main");
  story.side_by_side(30, "main;heavy", "main", "work;unrelated", "other");
  story.blocks("main", WaitKind::Lock, "main;heavy;libc.so!malloc")
      .wait(20us)
      .wakes("main", "other")
      .samples(10, "main;heavy");
  story.end();
  EXPECT_THAT(story.path(), ElementsAre("main 40.02 running in heavy"));
}

TEST(CriticalPath, AWakerThatNobodyStartedCountsOnlyWhileItIsWaitedFor) {
  PathStory story;
  story.switches("producer", Activity::Running).wait(1ms);
  story.begin();
  story.side_by_side(30, "main;heavy", "main", "work;produce", "producer");
  story.blocks("main", WaitKind::Lock, kAtCondition)
      .samples(5, "work;produce", "producer")
      .wakes("main", "producer")
      .samples(1, "main;use");
  story.end();
  EXPECT_THAT(story.path(), ElementsAre("main 30 running in heavy", "producer 5 running in produce",
                                        "main 1 running in use"));
}

TEST(CriticalPath, MarkersCrossABusyQueue) {
  PathStory story;
  story.switches("worker", Activity::Running).wait(1ms);
  story.begin().samples(2, "main;post").add(HandedOff{{7}, story.thread("main")});
  story.side_by_side(15, "work;other_job", "worker", "main;elsewhere", "main");
  story.add(TakenUp{{7}, story.thread("worker")}).samples(8, "work;callback", "worker");
  story.end("worker");
  EXPECT_THAT(story.path(), ElementsAre("main 2 running in post",
                                        "worker 15 running in other_job, while the call was queued",
                                        "worker 8 running in callback"));
}

TEST(CriticalPath, AnUnrelatedCallbackDoesNotLeadAstray) {
  PathStory story;
  story.switches("network", Activity::Running).wait(1ms);
  story.begin();
  story.side_by_side(20, "main;heavy", "main", "work;receive", "network");
  story.add(HandedOff{{7}, story.thread("network")})
      .samples(1, "main;heavy")
      .add(TakenUp{{7}, story.thread("main")})
      .samples(2, "main;heavy");
  story.end();
  EXPECT_THAT(story.path(), ElementsAre("main 23 running in heavy"));
}

TEST(CriticalPath, NamesAnotherProcessAndATimer) {
  PathStory story;
  story.add(ExternalProcessFound{{0}, {812}, "postgres"});
  story.begin().blocks("main", WaitKind::Stream, "main;query;libc.so!recv").wait(12ms);
  story.switches("main", Activity::Runnable, {.kind = Waker::Kind::ExternalProcess, .external = {0}})
      .wait(3ms)
      .switches("main", Activity::Running);
  story.blocks("main", WaitKind::Sleep, "main;back_off+std::this_thread::sleep_for;libc.so!nanosleep")
      .wait(10ms)
      .wakes("main");
  story.end();
  EXPECT_THAT(story.path(),
              ElementsAre("main 12 waiting (socket or pipe) in query > recv, ended by postgres (PID 812)",
                          "main 3 runnable in query",
                          "main 10 waiting (sleep) in back_off > nanosleep, ended by a timer"));
}

TEST(CriticalPath, WithoutWakeUpsOnlyAClearCandidateIsInferred) {
  for (const bool bystander_blocks_too : {false, true}) {
    PathStory story;
    story.add(WaitTracingChanged{{.source = WaitTracing::Source::Switches}});
    story.switches("holder", Activity::Running).switches("bystander", Activity::Running).wait(1ms);
    story.begin().blocks("main", WaitKind::Lock, kAtMutex).samples(30, "work;slow", "holder");
    story.parks("holder");
    if (bystander_blocks_too) story.parks("bystander");
    story.switches("main", Activity::Running).samples(1, "main;finish");
    story.end();
    if (bystander_blocks_too) {
      EXPECT_THAT(story.path(),
                  ElementsAre("main 30 waiting (lock or condition) in update > pthread_mutex_lock",
                              "main 1 running in finish"));
    } else {
      EXPECT_THAT(story.path(), ElementsAre("holder 30 running in slow", "? main 1 running in finish"));
    }
  }
}

TEST(CriticalPath, AWakerIsInferredThoughTheWokenThreadLackedACpu) {
  for (const bool has_bystander : {false, true}) {
    PathStory story;
    story.add(WaitTracingChanged{{.source = WaitTracing::Source::Switches}});
    story.switches("holder", Activity::Running).wait(1ms);
    if (has_bystander) story.switches("bystander", Activity::Running);
    story.begin().blocks("main", WaitKind::Lock, kAtMutex).samples(30, "work;slow", "holder");
    story.parks("holder").wait(5ms).switches("main", Activity::Running).samples(1, "main;finish");
    story.end();
    if (has_bystander) {
      EXPECT_THAT(story.path(),
                  ElementsAre("main 35 waiting (lock or condition) in update > pthread_mutex_lock",
                              "main 1 running in finish"));
    } else {
      EXPECT_THAT(story.path(), ElementsAre("holder 30 running in slow", "? main 5 runnable in update",
                                            "main 1 running in finish"));
    }
  }
}

TEST(CriticalPath, AWakerIsInferredThoughTheWokenThreadTookItsCpu) {
  PathStory story;
  story.add(WaitTracingChanged{{.source = WaitTracing::Source::Switches}});
  story.switches("holder", Activity::Running).switches("bystander", Activity::Running).wait(1ms);
  story.begin().blocks("main", WaitKind::Lock, kAtMutex).samples(30, "work;slow", "holder");
  story.switches("holder", Activity::Runnable).switches("main", Activity::Running).samples(2, "main;finish");
  story.end().switches("holder", Activity::Running).wait(10us);
  story.parks("holder");
  EXPECT_THAT(story.path(), ElementsAre("holder 30 running in slow", "? main 2 running in finish"));
}

TEST(CriticalPath, AThreadThatBlocksAllTheTimeIsNotTakenForTheWaker) {
  PathStory story;
  story.add(WaitTracingChanged{{.source = WaitTracing::Source::Switches}});
  story.switches("holder", Activity::Running);
  story.begin().blocks("main", WaitKind::Lock, kAtMutex);
  for (int i = 0; i < 10; ++i)
    story.wait(1ms).switches("ticker", Activity::Running).wait(1ms).switches("ticker", Activity::Waiting);
  story.switches("main", Activity::Running).samples(1, "main;finish");
  story.end();
  EXPECT_THAT(story.path(), ElementsAre("main 20 waiting (lock or condition) in update > pthread_mutex_lock",
                                        "main 1 running in finish"));
}

TEST(CriticalPath, ATimeoutIsNotBlamedOnAThreadThatHappenedToRun) {
  PathStory story;
  story.add(WaitTracingChanged{{.source = WaitTracing::Source::Switches}})
      .switches("bystander", Activity::Running);
  story.begin()
      .blocks("main", WaitKind::Lock, "main;libc.so!pthread_cond_timedwait")
      .samples(30, "spin", "bystander")
      .switches("main", Activity::Running);
  story.end();
  EXPECT_THAT(story.path(), ElementsAre(testing::StartsWith("main 30 waiting")));
}

TEST(CriticalPath, AWaitThatATimerInterruptsIsStillForTheSameThread) {
  for (const bool is_same_place : {true, false}) {
    PathStory story;
    story.add(WaitTracingChanged{{.source = WaitTracing::Source::Stacks, .knows_wakers = true}});
    story.switches("holder", Activity::Running).wait(1ms);
    story.begin().blocks("main", WaitKind::Lock, is_same_place ? "main;lock_row" : "main;back_off");
    story.samples(100, "work;slow", "holder").wakes("main").wait(10us);
    story.blocks("main", WaitKind::Lock, "main;lock_row").samples(30, "work;slow", "holder");
    story.wakes("main", "holder").samples(1, "main;finish");
    story.end();
    if (is_same_place) {
      EXPECT_THAT(story.path(), ElementsAre("holder 130.01 running in slow", "? main 1 running in finish"));
    } else {
      EXPECT_THAT(story.path(), testing::Contains(testing::EndsWith("holder 30 running in slow")));
    }
  }
}

TEST(CriticalPath, LostRecordsAreUnknownAndManyPiecesAreSummed) {
  PathStory story;
  story.begin().switches("main", Activity::Unknown).wait(50ms);
  for (int i = 0; i < 200; ++i)
    story.switches("main", Activity::Running)
        .samples(1, "main;parse")
        .blocks("main", WaitKind::Disk, "main;libc.so!read")
        .wait(500us);
  story.end();
  EXPECT_THAT(story.path(), ElementsAre("main 50 unknown", "main 200 running in parse, 200 times in all",
                                        "main 100 waiting (disk) in main > read, 200 times in all"));
}

// Also where the records contradict each other, as they may after losses.
RC_GTEST_PROP(CriticalPath, StepsTileTheSpanWhateverTheSwitches, ()) {
  PathStory story;
  const auto pick = [](int count) { return *rc::gen::resize(100, rc::gen::inRange(0, count)); };
  const auto any_thread = [&] { return "t" + std::to_string(pick(4)); };
  story.add(WaitTracingChanged{{.source = WaitTracing::Source::Switches, .knows_wakers = pick(2) == 0}});
  story.begin(any_thread()).wait(1us);
  for (int i = pick(150); i > 0; --i) {
    const std::string thread = any_thread();
    const int action = pick(8);
    if (action < 2) story.blocks(thread, WaitKind::Lock, action == 0 ? kAtMutex : kAtCondition);
    if (action == 2 || action == 3) story.wakes(thread, any_thread());
    if (action == 4)
      story.switches(thread, static_cast<Activity>(pick(4)),
                     {static_cast<Waker::Kind>(pick(4)), story.thread(any_thread())});
    if (action == 5) story.add(HandedOff{HandoffKey::at(pick(2)), story.thread(thread)});
    if (action == 6) story.add(TakenUp{HandoffKey::at(pick(2)), story.thread(thread)});
    if (action == 7) story.samples(1, "main;work", thread);
    story.wait(pick(3) * 400us);
  }
  story.end(any_thread());
  const auto episode = story.finish().snapshot().transactions.at(0).kept.at(0);
  Timestamp time = episode->begin;
  for (const PathStep& step : episode->path) {
    RC_ASSERT(step.begin == time && step.end > step.begin);
    time = step.end;
  }
  RC_ASSERT(time == episode->end);
  RC_ASSERT(episode->path.size() <= 50U);
}

TEST(FailurePath, LeadsBackToTheActionThatBeganIt) {
  PathStory story;
  story.parks("worker").samples(50, "main;earlier");
  story.begin("main", 1)
      .samples(3, "main;on_click")
      .wakes("worker", "main")
      .samples(6, "work;decode", "worker");
  story.begin("main", 2).wait(1ms).add(
      ThreadFailed{story.thread("worker"), story.stack("work;decode;crash")});
  const Snapshot state = story.finish().snapshot();
  EXPECT_EQ(state.failure->action, "request");
  EXPECT_THAT(PathStory::lines_of(state, *state.failure->episode),
              ElementsAre("main 3 running in on_click", "worker 7 running in decode"));
}

TEST(FailurePath, WithoutAnActionStartsWhereTheProgramLastRested) {
  PathStory story;
  story.parks("worker")
      .samples(50, "main;earlier")
      .blocks("main", WaitKind::Event, "main;libc.so!poll")
      .wait(1s)
      .wakes("main");
  story.samples(3, "main;on_click")
      .wakes("worker", "main")
      .wait(100us)
      .add(ThreadFailed{story.thread("worker"), story.stack("work;crash")});
  const Snapshot state = story.finish().snapshot();
  EXPECT_EQ(state.failure->action, "");
  EXPECT_THAT(PathStory::lines_of(state, *state.failure->episode),
              ElementsAre("main 3 running in on_click", "worker 0.1 running in crash"));
}

}  // namespace
}  // namespace rsvp
