#include <gmock/gmock.h>

#include "analysis/frames/hitch_groups.h"
#include "frame_story.h"
#include "path_story.h"

namespace rsvp::test {
namespace {

class Causes : public testing::Test {
 protected:
  Causes() {
    story.blocks("loader", WaitKind::Lock, "serve;libc.so!pthread_cond_wait");
    story.blocks("reader", WaitKind::Lock, "serve;libc.so!pthread_cond_wait");
    story.play(70).usual_work();
  }

  Cause cause() {
    story.end_frame().play(4).finish();
    const HitchCauses all = HitchExplainer().explain_all(story.snapshot());
    EXPECT_EQ(all.causes.size(), 1);
    return all.causes.at(0);
  }

  void hand_work(const std::string& from, const std::string& to) {
    story.wakes(to, from).blocks(from, WaitKind::Lock, "main;run;tick;await;libc.so!pthread_cond_wait");
  }

  FrameStory story;
};

TEST_F(Causes, NameNewCodeAndNeitherMainNorATrivialLeaf) {
  story.work(5, "main;run;tick;autosave").work(30, "main;run;tick;autosave;compress;libc.so!memcpy");
  story.work(22, "main;run;tick;autosave;compress+std::vector::push_back;operator new");
  const Cause found = cause();
  EXPECT_EQ(found.sentence, "61 ms (expected 16): 52 ms more in autosave > compress");
  EXPECT_EQ(found.group, "autosave");
  EXPECT_EQ(found.function, story.function("compress"));
  EXPECT_EQ(found.excess, from_ms(52));
}

TEST_F(Causes, StopWhereNewCodeDivides) {
  story.work(26, "main;run;tick;autosave;encode").work(24, "main;run;tick;autosave;compress");
  EXPECT_EQ(cause().sentence, "54 ms (expected 16): 50 ms more in autosave (encode 26 ms, compress 24 ms)");
}

TEST_F(Causes, NameUsualCodeThatGrew) {
  story.work(40, "main;run;tick;physics;collide");
  EXPECT_EQ(cause().sentence, "44 ms (expected 16): 40 ms more in physics > collide");
}

TEST_F(Causes, NameTwoThatShareTheBlame) {
  story.work(30, "main;run;tick;autosave").work(25, "main;run;tick;collect_garbage");
  EXPECT_EQ(cause().sentence,
            "59 ms (expected 16): 30 ms more in autosave, and 25 ms more in collect_garbage");
}

TEST_F(Causes, PassOverAHelperThatOthersCallToo) {
  story.work(40, "main;run;tick;preview;rebuild;draw");
  EXPECT_EQ(cause().sentence, "44 ms (expected 16): 40 ms more in preview > rebuild");
}

TEST_F(Causes, ShortenALongChain) {
  story.work(40, "main;run;tick;load;parse;parse;parse;list;value;number");
  EXPECT_EQ(cause().sentence, "44 ms (expected 16): 40 ms more in load > parse > … > value > number");
}

TEST_F(Causes, NameStrippedCodeByItsPlace) {
  story.work(40, "main;run;tick;libz.so!?1a40;libz.so!?2000");
  EXPECT_EQ(cause().group, "?1a40");
}

TEST_F(Causes, DoNotBlameMainAlone) {
  story.work(40, "main;libc.so!qsort;libc.so!msort");
  EXPECT_EQ(cause().sentence, "44 ms (expected 16): 40 ms more in main > qsort");
}

TEST_F(Causes, SayWhereAndHowTheThreadWasBlocked) {
  story.sleep(30, WaitKind::Disk, "main;run;tick;load_level;libc.so!read;libc.so!__syscall_cancel");
  const Cause found = cause();
  EXPECT_EQ(found.sentence, "34 ms (expected 16): 30 ms more blocked in load_level > read (disk)");
  EXPECT_EQ(found.group, "load_level");
}

TEST_F(Causes, DoNotBlameTheUsualSleep) {
  story.work(10, "main;run;tick;autosave").sleep(12, WaitKind::Sleep, "main;run;pace;libc.so!nanosleep");
  EXPECT_EQ(cause().sentence, "26 ms (expected 16): 10 ms more in autosave");
}

TEST_F(Causes, NameTheProcessThatEndedAWait) {
  story.add(ExternalProcessFound{ExternalProcessId{0}, Pid{812}, "postgres"});
  story.blocks("main", WaitKind::Stream, "main;run;tick;query;libc.so!recv").wait(from_ms(50));
  story.switches("main", Activity::Runnable, {Waker::Kind::ExternalProcess, {}, ExternalProcessId{0}})
      .switches("main", Activity::Running);
  EXPECT_EQ(cause().sentence,
            "54 ms (expected 16): 50 ms more blocked in query > recv (socket or pipe) until woken by "
            "postgres (PID 812)");
}

TEST_F(Causes, SayWhenThereWasNoCpu) {
  story.switches("main", Activity::Runnable).wait(from_ms(50)).switches("main", Activity::Running);
  EXPECT_EQ(cause().sentence, "54 ms (expected 16): 50 ms more runnable without a CPU");
}

TEST_F(Causes, PutSlowCodeBeforeTheBusyMachineThatStretchedIt) {
  story.work(40, "main;run;tick;autosave");
  story.switches("main", Activity::Runnable).wait(from_ms(50)).switches("main", Activity::Running);
  EXPECT_EQ(cause().sentence,
            "94 ms (expected 16): 40 ms more in autosave, and 50 ms more runnable without a CPU");
}

TEST_F(Causes, NameSlowCodeHoweverBusyTheMachine) {
  story.work(40, "main;run;tick;autosave");
  story.switches("main", Activity::Runnable).wait(from_ms(800)).switches("main", Activity::Running);
  EXPECT_EQ(cause().group, "autosave");
}

TEST_F(Causes, ScaleSamplesThatCoverHalfOfTheRunningTime) {
  story.work(24, "main;run;tick;run::{lambda}::operator();autosave").wait(from_ms(28));
  EXPECT_EQ(cause().sentence, "56 ms (expected 16): 48 ms more in autosave");
}

TEST_F(Causes, AdmitToTooFewSamples) {
  story.work(1, "main;run;tick;autosave").wait(from_ms(50));
  const Cause found = cause();
  EXPECT_EQ(found.sentence, "55 ms (expected 16): too few samples to tell why (only 5)");
  EXPECT_FALSE(found.function);
}

TEST_F(Causes, KnowThatAnOrdinaryUserGetsNoKernelSamples) {
  story.add(SamplingChanged{{.rate_hz = 1000, .period = Story::kPeriod, .includes_kernel_time = false}});
  story.work(2, "main;run;tick;clear_cache").wait(from_ms(50));
  EXPECT_EQ(cause().sentence, "56 ms (expected 16): 50 ms more in the kernel, probably for clear_cache");
}

TEST_F(Causes, CrossThreadsAndSpareABystander) {
  hand_work("main", "loader");
  story.switches("audio", Activity::Running);
  for (int i = 0; i < 48; ++i) {
    story.work(1, "serve;decode_png;libc.so!memcpy", "loader");
    story.add(Sample{story.thread("audio"), Story::kPeriod, story.stack("mix")});
  }
  story.wakes("main", "loader");
  const Cause found = cause();
  EXPECT_EQ(found.sentence, "52 ms (expected 16): waited 48 ms for loader, which was in serve > decode_png");
  EXPECT_EQ(found.group, "decode_png");
}

TEST_F(Causes, SayHowMuchOfAWaitTheFunctionExplains) {
  hand_work("main", "loader");
  story.work(25, "decode_png", "loader")
      .sleep(20, WaitKind::Disk, "fetch;libc.so!read", "loader")
      .wakes("main", "loader");
  EXPECT_EQ(
      cause().sentence,
      "49 ms (expected 16): waited 45 ms for loader, which spent 25 ms more in decode_png, and 20 ms more "
      "blocked in fetch > read (disk)");
}

TEST_F(Causes, NameAChainOfThreads) {
  hand_work("main", "loader");
  story.work(2, "load", "loader");
  hand_work("loader", "reader");
  story.sleep(45, WaitKind::Disk, "read_file;libc.so!read", "reader").wakes("loader", "reader");
  story.work(1, "load", "loader").wakes("main", "loader");
  EXPECT_EQ(
      cause().sentence,
      "52 ms (expected 16): waited 48 ms for loader, which waited for reader, which was blocked in read_file "
      "> read (disk)");
}

TEST_F(Causes, SayProbablyOfAnInferredLink) {
  hand_work("main", "loader");
  story.work(48, "decode_png", "loader").wakes("main", "loader");
  const Snapshot snapshot = story.end_frame().finish().snapshot();
  const Hitch& hitch = snapshot.frames.hitches.at(0);
  Episode episode = *hitch.episode;
  if (episode.path.back().thread != episode.thread)
    episode.path.push_back({episode.thread, Activity::Running, episode.end, episode.end});
  episode.path.back().link_is_inferred = true;
  EXPECT_EQ(explain(snapshot, episode, hitch.expected, *hitch.ordinary).sentence,
            "52 ms (expected 16): waited 48 ms, probably for loader, which was in decode_png");
}

TEST(CauseUnderASharedHelper, SaysWhoCalledIt) {
  FrameStory story({.target = from_ms(2)});
  for (int i = 0; i < 10; ++i) story.work(1, "main;menu;label").work(1, "main;score;label").end_frame();
  story.work(40, "main;menu;label;load_font").end_frame();
  EXPECT_EQ(HitchExplainer().explain_all(story.snapshot()).causes.at(0).sentence,
            "40 ms (expected 2): 40 ms more in menu > label > load_font");
}

TEST(CauseWithoutOrdinaryFrames, ClaimsNoComparison) {
  FrameStory story({.target = from_ms(10)});
  story.work(30, "main;run;tick;draw;fill").end_frame();
  EXPECT_EQ(HitchExplainer().explain_all(story.snapshot()).causes.at(0).sentence,
            "30 ms (expected 10): 30 ms in tick > draw > fill");
}

std::string latest_transactions_cause(PathStory& story, double median_ms) {
  const Snapshot state = story.finish().snapshot();
  const TransactionKind& kind = state.transactions.at(0);
  return explain(state, *kind.kept.back(), from_ms(median_ms), *kind.ordinary).sentence;
}

TEST(CauseOfAUsualTransaction, SaysWhomItWaitedFor) {
  PathStory story;
  story.switches("holder", Activity::Running);
  story.begin().samples(4, "main;request");
  story.blocks("main", WaitKind::Lock, "main;request;libc.so!pthread_mutex_lock");
  story.samples(60, "rebuild_index", "holder").wakes("main", "holder").samples(2, "main;request");
  story.end();
  EXPECT_EQ(latest_transactions_cause(story, 66),
            "66 ms, as usual: waited 60 ms for holder, which was in rebuild_index");
}

TEST(CauseOfAUsualTransaction, SaysWhereItWasBlocked) {
  PathStory story;
  story.add(ExternalProcessFound{ExternalProcessId{0}, Pid{12}, "server"});
  story.begin().samples(4, "main;prepare");
  story.blocks("main", WaitKind::Stream, "main;ask_server;libc.so!read").wait(from_ms(50));
  story.switches("main", Activity::Runnable, {Waker::Kind::ExternalProcess, {}, ExternalProcessId{0}});
  story.switches("main", Activity::Running);
  story.end();
  EXPECT_EQ(
      latest_transactions_cause(story, 54),
      "54 ms, as usual: 50 ms blocked in ask_server > read (socket or pipe) until woken by server (PID 12)");
}

TEST(CauseOfAQuickTransaction, DoesNotCallItUsual) {
  PathStory story;
  story.begin().samples(20, "main;parse");
  story.end();
  EXPECT_EQ(latest_transactions_cause(story, 80), "20 ms, under the usual 80: 20 ms in parse");
}

TEST(CauseOfASlowTransaction, IsNotComparedWithItself) {
  PathStory story;
  story.begin().samples(4, "main;parse");
  story.end();
  story.begin().samples(4, "main;parse").samples(80, "main;index_all");
  story.end();
  EXPECT_EQ(latest_transactions_cause(story, 4), "84 ms (expected 4): 80 ms more in index_all");
}

TEST(HitchGroups, CountByCauseAndOutlastTheSamplesAndTheirStackTable) {
  FrameStory story({}, {.samples = 1, .stack_rows = 40, .folded_stack_rows = 20});
  story.play(70);
  for (const char* stack : {"autosave;compress", "collect_garbage", "autosave;encode"})
    story.usual_work().work(40, std::string("main;run;tick;") + stack).end_frame().play(5);
  for (int i = 0; i < 300; ++i) story.work(16, "main;script" + std::to_string(i)).end_frame();
  ASSERT_GT(story.snapshot().cpu.recent.front().time, story.snapshot().frames.hitches.back().episode->end);
  const HitchCauses all = HitchExplainer().explain_all(story.snapshot());
  ASSERT_EQ(all.groups.size(), 2);
  EXPECT_EQ(group_text(all, all.groups[0]), "2 hitches from autosave");
  EXPECT_EQ(all.causes[1].sentence, "44 ms (expected 16): 40 ms more in collect_garbage");
}

TEST(HitchGroups, SayWhenNotAllAreKept) {
  FrameStory story({.target = from_ms(2)});
  for (int i = 0; i < 210; ++i) story.work(4, "main;save").end_frame().work(2, "main;draw").end_frame();
  const HitchCauses all = HitchExplainer().explain_all(story.snapshot());
  EXPECT_EQ(group_text(all, all.groups.at(0)), "at least 200 hitches from save");
}

TEST(HitchGroups, FollowNamesThatArriveLate) {
  FrameStory story({.target = from_ms(10)});
  story.work(30, "main;?1a40").end_frame();
  HitchExplainer explainer;
  EXPECT_EQ(explainer.explain_all(story.snapshot()).causes.at(0).group, "?1a40");
  story.add(LocationNamed{story.stack("?1a40").front(), {{story.function("autosave")}}});
  EXPECT_EQ(explainer.explain_all(story.snapshot()).causes.at(0).group, "autosave");
}

}  // namespace
}  // namespace rsvp::test
