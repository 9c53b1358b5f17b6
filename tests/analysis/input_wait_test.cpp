#include <gmock/gmock.h>

#include "frame_story.h"

namespace rsvp::test {
namespace {

constexpr std::array kPausesBetweenInputs{300, 90, 150, 2000, 60, 45, 700};
constexpr const char* kReadOfInput = "main;next_event;libc.so!read";
constexpr const char* kWaitForInput = "main;next_event;libc.so!pthread_cond_wait";

void play_in_reads(FrameStory& story, int frames) {
  for (int i = 0; i < frames; ++i) story.sleep(12, WaitKind::Stream, kReadOfInput).usual_work().end_frame();
}

TEST(RestingLoops, AreIdleInAReadOrACondition) {
  for (const auto& [kind, stack] :
       {std::pair(WaitKind::Stream, kReadOfInput), std::pair(WaitKind::Lock, kWaitForInput)}) {
    FrameStory story;
    for (const int pause : kPausesBetweenInputs) story.sleep(pause, kind, stack).usual_work().end_frame();
    story.sleep(400, kind, stack).work(80, "main;reflow").end_frame();
    const FrameFigures figures = story.final_figures();
    EXPECT_EQ(figures.idle, kPausesBetweenInputs.size()) << stack;
    EXPECT_EQ(figures.hitches, 1) << stack;
    EXPECT_EQ(figures.longest, from_ms(80)) << stack;
  }
}

TEST(RestingLoops, MayBeFedByAnotherThread) {
  FrameStory story;
  story.switches("input", Activity::Running);
  for (const int pause : kPausesBetweenInputs) {
    story.work(1, "main;tidy_up").blocks("main", WaitKind::Lock, kWaitForInput);
    story.sleep(pause, WaitKind::Stream, "read_keys;libc.so!read", "input").work(1, "read_keys", "input");
    story.wakes("main", pause == 60 ? "" : "input");  // one waker is unknown
    story.usual_work().end_frame();
  }
  EXPECT_EQ(story.final_figures().idle, kPausesBetweenInputs.size());
}

TEST(RestingLoops, AreIdleAfterABurstOfInput) {
  FrameStory story;
  for (const int pause : kPausesBetweenInputs)
    story.sleep(pause, WaitKind::Stream, kReadOfInput).usual_work().end_frame();
  for (int i = 0; i < 30; ++i) story.usual_work().end_frame();
  story.sleep(900, WaitKind::Stream, kReadOfInput).usual_work().end_frame();
  EXPECT_EQ(story.final_figures().hitches, 0);
}

TEST(RestingLoops, AreLateIfWhatPacesThemStallsBriefly) {
  FrameStory story;
  play_in_reads(story, 80);
  story.sleep(60, WaitKind::Stream, kReadOfInput).usual_work().end_frame();
  play_in_reads(story, 20);
  story.sleep(3000, WaitKind::Stream, kReadOfInput).usual_work().end_frame();
  const FrameFigures figures = story.final_figures();
  EXPECT_EQ(figures.dropped, 3);
  EXPECT_EQ(figures.idle, 1);
}

TEST(RestingLoops, AreLateInAnyOtherRead) {
  FrameStory story;
  play_in_reads(story, 80);
  for (int i = 0; i < 3; ++i) story.sleep(300, WaitKind::Stream, "main;query;libc.so!read").end_frame();
  play_in_reads(story, 5);
  EXPECT_EQ(story.final_figures().hitches, 3);
}

TEST(RestingLoops, AreNotThoseThatAskAServerInPassing) {
  FrameStory story;
  for (int i = 0; i < 80; ++i)
    story.sleep(2, WaitKind::Stream, kReadOfInput).work(14, "main;draw").end_frame();
  story.sleep(300, WaitKind::Stream, kReadOfInput).work(14, "main;draw").end_frame();
  EXPECT_EQ(story.final_figures().hitches, 1);
}

TEST(RestingLoops, AreNotThoseThatWaitForABusyWorkerWhoseWakeUpIsUnseen) {
  FrameStory story;
  story.switches("worker", Activity::Running);
  for (int i = 0; i < 81; ++i) {
    story.blocks("main", WaitKind::Lock, kWaitForInput);
    story.work(i < 80 ? 12 : 300, "render", "worker").wakes("main");
    story.usual_work().end_frame();
  }
  EXPECT_EQ(story.final_figures().hitches, 1);
}

TEST(RestingLoops, HaveNoRateFromTwoInputsInARow) {
  FrameStory story;
  for (const int pause : kPausesBetweenInputs) story.wait_for_input(pause).usual_work().end_frame();
  EXPECT_EQ(story.usual_work().end_frame().final_figures().fps, std::nullopt);
}

TEST(FrameFunctions, ThatDoTheWorkAreLateBeforeTheSleep) {
  FrameStory story;
  story.add(FrameSourceChanged{{FrameSource::Kind::Function, "draw"}});
  story.end_frame();
  for (const int pause : kPausesBetweenInputs) story.usual_work().wait_for_input(pause).end_frame();
  story.work(80, "main;draw;reflow").wait_for_input(400).end_frame();
  const FrameFigures figures = story.final_figures();
  EXPECT_EQ(figures.median, from_ms(4));
  EXPECT_EQ(figures.dropped, 4);
  EXPECT_EQ(story.snapshot().frames.hitches.at(0).episode->path.back().state, Activity::Running);
}

TEST(FrameFunctions, ThatAreRetractedLeaveNoFigures) {
  FrameStory story;
  story.frames(50, 0.005).add(FrameSourceChanged{});
  EXPECT_EQ(story.final_figures().count, 0);
  EXPECT_FALSE(story.snapshot().frames.source);
}

TEST(FrameThreads, AreWarnedOfOnlyIfTheyAlternate) {
  FrameStory story;
  for (int i = 0; i < 30; ++i) story.wait(from_ms(8)).frame("request" + std::to_string(i)).add(CaughtUp{});
  EXPECT_THAT(story.snapshot().warnings, testing::IsEmpty());
  for (int i = 0; i < 30; ++i) story.wait(from_ms(8)).frame(i % 2 == 0 ? "left" : "right").add(CaughtUp{});
  EXPECT_THAT(text_of(story.snapshot().warnings.at(0)), testing::HasSubstr("several threads"));
}

TEST(UnfinishedFrame, IsTheTimeSinceTheLastOne) {
  FrameStory story;
  story.frames(20, k60Hz).wait(from_ms(5000)).add(CaughtUp{});
  EXPECT_EQ(unfinished_frame(story.snapshot()), from_ms(5000));
}

}  // namespace
}  // namespace rsvp::test
