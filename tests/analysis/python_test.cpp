#include <gmock/gmock.h>

#include "analysis/history/shown_stacks.h"
#include "analysis/locks/contended_locks.h"
#include "analysis/profile/hot_lines.h"
#include "frame_story.h"

namespace rsvp::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

std::vector<std::string> own_samples(Snapshot snapshot, bool with_interpreter = false) {
  show_interpreter(snapshot, with_interpreter);
  std::vector<std::string> rows;
  for (const FunctionTally& row : make_profile(snapshot, {}).functions) {
    if (row.self.samples > 0)
      rows.push_back(snapshot[row.function].name + ' ' + std::to_string(row.self.samples));
  }
  return rows;
}

TEST(InterpreterFrames, GiveTheirTimeToThePythonLineUntilTheyAreShown) {
  Story story;
  story.samples(5, "~python!run;game.py!load@7;~python!evaluate@900");
  story.samples(3, "~python!run;game.py!load@7;~python!evaluate@901;~python!dict_get");
  story.samples(2, "~python!run;game.py!load@8;~python!evaluate@901;libz.so!inflate");
  const Snapshot snapshot = story.snapshot();
  EXPECT_THAT(own_samples(snapshot), ElementsAre("load 8", "inflate 2"));
  EXPECT_THAT(own_samples(snapshot, true), ElementsAre("evaluate 5", "dict_get 3", "inflate 2"));
  EXPECT_THAT(own_lines(snapshot, make_profile(snapshot, {})).at(story.function("game.py!load")),
              ElementsAre(testing::Field(&HotLine::line, 7)));
}

TEST(InterpreterFrames, StayOnAStackWhosePythonFramesAreUnknown) {
  Story story;
  story.samples(4, "python!run;python!evaluate").samples(6, "~python!run;game.py!load;~python!evaluate");
  EXPECT_THAT(own_samples(story.snapshot()), ElementsAre("load 6", "evaluate 4"));
}

TEST(InterpreterFrames, StayHiddenWhenTheHistoryShrinks) {
  Story story({.samples = 4096, .stack_rows = 200, .folded_stack_rows = 100});
  for (int i = 1; i <= 300; ++i)
    story.samples(1,
                  "game.py!main;~python!evaluate@" + std::to_string(i) + (i % 3 == 0 ? ";game.py!load" : ""));
  EXPECT_THAT(own_samples(story.snapshot()), UnorderedElementsAre("main 200", "load 100"));
}

TEST(PythonFunctions, AreNotTakenForThoseOfTheCLibrary) {
  const auto role = [](const std::string& name, const std::string& path) {
    const FunctionClass its = classify({name}, {.path = path, .kind = Module::Kind::Script});
    EXPECT_EQ(its.fatal_call, FatalCall::None);
    return its.role;
  };
  for (const char* name : {"free", "abort", "Level.__init__", "__getattr__"})
    EXPECT_EQ(role(name, "/srv/game.py"), FunctionRole::Named);
  EXPECT_EQ(role("sort", "/venv/lib/python3.12/site-packages/numpy/core.py"), FunctionRole::Named);
  EXPECT_EQ(role("loads", "/usr/lib/python3.12/json/__init__.py"), FunctionRole::Runtime);
  EXPECT_EQ(role("walk", "<frozen os>"), FunctionRole::Runtime);
  EXPECT_EQ(role("<module>", "/srv/game.py"), FunctionRole::Entry);
}

class PythonCauses : public testing::Test {
 protected:
  PythonCauses() {
    story.blocks("worker-2", WaitKind::Lock, "game.py!work@3;libc.so!sem_wait");
    for (int i = 0; i < 70; ++i)
      story.work(4, "game.py!main@20;game.py!tick@10;~python!evaluate").limit(12).end_frame();
    story.work(4, "game.py!main@20;game.py!tick@10;~python!evaluate");
  }

  Cause cause() {
    story.end_frame().play(4).finish();
    return HitchExplainer().explain_all(story.snapshot()).causes.at(0);
  }

  Story& wait_for_gil(const std::string& thread, const std::string& holder) {
    return story.switches(thread, Activity::Waiting)
        .add(WaitSeen{.thread = story.thread(thread),
                      .kind = WaitKind::Lock,
                      .stack = story.stack("game.py!main@20;game.py!tick@11;~python!take_gil;[GIL]![GIL]"),
                      .gil_holder = story.thread(holder)});
  }

  static constexpr const char* kParsing = "game.py!work@4;game.py!parse_rows@2";
  FrameStory story;
};

TEST_F(PythonCauses, HaveTheLineThatGrew) {
  story.work(40, "game.py!main@20;game.py!tick@11;~python!evaluate;~python!list_sort");
  EXPECT_EQ(cause().sentence, "44 ms (expected 16): 40 ms more in tick at tick.py:11");
}

TEST_F(PythonCauses, HaveNoLineUnlessOneStandsOut) {
  story.work(20, "game.py!main@20;game.py!tick@11").work(20, "game.py!main@20;game.py!tick@12");
  EXPECT_EQ(cause().sentence, "44 ms (expected 16): 40 ms more in tick");
}

TEST_F(PythonCauses, HaveTheLineThatCalledNativeCode) {
  story.work(40, "game.py!main@20;game.py!tick@11;~python!evaluate;libz.so!inflate");
  EXPECT_EQ(cause().sentence, "44 ms (expected 16): 40 ms more in inflate from tick.py:11");
}

TEST_F(PythonCauses, NameTheHolderOfTheGilThroughItsTimeouts) {
  story.wakes("worker-2");
  for (int i = 0; i < 8; ++i) {
    wait_for_gil("main", "worker-2").samples(5, kParsing, "worker-2");
    story.wakes("main", i == 7 ? "worker-2" : "");
  }
  const Cause found = cause();
  EXPECT_EQ(found.sentence,
            "44 ms (expected 16): waited 40 ms for the GIL, held by worker-2 in work > parse_rows at "
            "parse_rows.py:2");
  EXPECT_EQ(found.group, "the GIL, held in parse_rows");
  const ContendedLock lock = contended_locks(story.snapshot()).at(0);
  EXPECT_EQ(lock.waits, 1U);
  EXPECT_DOUBLE_EQ(lock.holders.at(0).share, 1);
}

TEST_F(PythonCauses, NameAHolderThatBlocksWithTheGil) {
  story.wakes("worker-2").switches("worker-2", Activity::Waiting);
  story.add(WaitSeen{.thread = story.thread("worker-2"),
                     .kind = WaitKind::Sleep,
                     .stack = story.stack("game.py!fetch@5;libc.so!sleep"),
                     .gil_holder = story.thread("worker-2")});
  wait_for_gil("main", "worker-2").wait(from_ms(40)).wakes("main");
  EXPECT_THAT(cause().sentence,
              testing::HasSubstr("waited 40 ms for the GIL, held by worker-2 while it was blocked in fetch"));
}

TEST_F(PythonCauses, BlameNoThreadThatRunsOnInCWithoutTheGil) {
  story.wakes("worker-2").switches("zipper", Activity::Running);
  for (int i = 0; i < 8; ++i) {
    wait_for_gil("worker-2", "zipper");
    wait_for_gil("main", "zipper").samples(1, "game.py!save@7", "zipper").wakes("worker-2", "zipper");
    story.samples(4, kParsing, "worker-2").wakes("main", "worker-2");
  }
  EXPECT_THAT(cause().sentence,
              testing::HasSubstr("waited 40 ms for the GIL, held by worker-2 in work > parse_rows"));
  const ContendedLock lock = contended_locks(story.snapshot()).at(0);
  EXPECT_EQ(lock.holders.at(0).threads, "worker-2");
}

TEST_F(PythonCauses, BlameNoWokenThreadWhileTheHolderTakesTheGilBack) {
  story.wakes("worker-2").switches("idler", Activity::Running);
  for (int i = 0; i < 8; ++i) {
    wait_for_gil("idler", "worker-2");
    wait_for_gil("main", "worker-2").samples(1, kParsing, "worker-2");
    story.switches("idler", Activity::Runnable, {Waker::Kind::Thread, story.thread("worker-2")});
    story.samples(4, kParsing, "worker-2").wakes("main", i == 7 ? "worker-2" : "");
  }
  EXPECT_THAT(cause().sentence,
              testing::HasSubstr("waited 40 ms for the GIL, held by worker-2 in work > parse_rows"));
  const ContendedLock lock = contended_locks(story.snapshot()).at(0);
  EXPECT_THAT(lock.holders, testing::ElementsAre(testing::Field(&LockHolder::threads, "worker-2")));
}

TEST_F(PythonCauses, BlameNoWaiterThatPassesAWakeUpOn) {
  story.wakes("worker-2").switches("idler", Activity::Running);
  wait_for_gil("idler", "worker-2");
  for (int i = 0; i < 8; ++i) {
    wait_for_gil("main", "worker-2");
    story.switches("idler", Activity::Runnable, {Waker::Kind::Interrupt}).samples(5, kParsing, "worker-2");
    story.switches("idler", Activity::Running).wait(from_ms(0.01)).wakes("main", "idler").wait(from_ms(0.01));
    wait_for_gil("idler", "worker-2");
  }
  EXPECT_THAT(cause().sentence, testing::HasSubstr("for the GIL, held by worker-2 in work > parse_rows"));
  const ContendedLock lock = contended_locks(story.snapshot()).at(0);
  EXPECT_THAT(lock.holders, testing::ElementsAre(testing::Field(&LockHolder::threads, "worker-2")));
}

TEST_F(PythonCauses, BlameTheTakerOfAnUnseenReleaseOnlyOnceItRuns) {
  story.wakes("worker-2").switches("idler", Activity::Runnable);
  wait_for_gil("main", "worker-2").samples(39, kParsing, "worker-2");
  story.switches("idler", Activity::Running).samples(1, "game.py!poll@9", "idler").wakes("main", "idler");
  EXPECT_THAT(cause().sentence, testing::HasSubstr("for the GIL, held by worker-2 in work > parse_rows"));
}

TEST_F(PythonCauses, CallNoThreadTheHolderThatHasYetToTakeTheGil) {
  story.wakes("worker-2").switches("idler", Activity::Running);
  wait_for_gil("idler", "worker-2");
  wait_for_gil("main", "worker-2").samples(1, kParsing, "worker-2");
  story.switches("idler", Activity::Runnable, {Waker::Kind::Thread, story.thread("worker-2")})
      .wait(from_ms(38));
  story.switches("idler", Activity::Running).samples(1, kParsing, "idler").wakes("main", "idler");
  EXPECT_THAT(cause().sentence,
              testing::HasSubstr("waited 40 ms for the GIL, behind idler while it was runnable"));
}

TEST_F(PythonCauses, AreNotAnotherThreadsBriefWaitForTheGil) {
  story.wakes("worker-2").switches("idler", Activity::Running);
  wait_for_gil("idler", "worker-2").switches("main", Activity::Waiting);
  story.samples(10, kParsing, "worker-2").wakes("idler", "worker-2").wakes("main", "idler");
  for (int i = 0; i < 6; ++i)
    story.samples(1, "game.py!main@20")
        .switches("main", Activity::Waiting)
        .samples(5, kParsing, "worker-2")
        .wakes("main", "worker-2");
  EXPECT_THAT(cause().sentence, testing::HasSubstr("waited 40 ms for worker-2"));
}

TEST_F(PythonCauses, BlameNoThreadForTheTimeAfterItGaveUpTheGil) {
  story.wakes("worker-2");
  wait_for_gil("main", "worker-2").samples(1, kParsing, "worker-2");
  story.blocks("worker-2", WaitKind::Sleep, "game.py!fetch@5;libc.so!sleep").wait(from_ms(39)).wakes("main");
  EXPECT_EQ(cause().sentence, "44 ms (expected 16): 39 ms more waiting for the GIL");
}

}  // namespace
}  // namespace rsvp::test
