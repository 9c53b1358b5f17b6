#include <gmock/gmock.h>

#include <random>

#include "analysis/frames/hitch_store.h"
#include "frame_story.h"

namespace rsvp::test {
namespace {

TEST(FramePace, FollowsAProgramWithoutALimiterDownTo60) {
  struct Row {
    const char* name;
    std::vector<std::pair<int, double>> runs;
    unsigned hitches, dropped;
    double expected_ms;
  };
  const double fast = k60Hz / 2;
  const double slow = k60Hz * 2;
  for (const Row& row : std::vector<Row>{
           {"steady", {{200, k60Hz}}, 0, 0, k60Hz},
           {"one hitch", {{100, k60Hz}, {1, 71}, {100, k60Hz}}, 1, 3, k60Hz},
           {"a hitch first", {{1, 71}, {100, k60Hz}}, 1, 3, k60Hz},
           {"a hitch last", {{100, k60Hz}, {1, 71}}, 1, 3, k60Hz},
           {"a short run", {{5, k60Hz}, {1, 50}, {5, k60Hz}}, 1, 2, k60Hz},
           {"a burst", {{100, k60Hz}, {15, 50}, {100, k60Hz}}, 15, 30, k60Hz},
           {"a burst of short frames", {{200, fast}, {7, k60Hz}, {50, fast}}, 7, 7, fast},
           {"falls to 30", {{240, fast}, {90, slow}}, 90, 90, k60Hz},
           {"falls to 30 from 60", {{240, k60Hz}, {90, slow}, {90, k60Hz}}, 90, 90, k60Hz},
           {"settles to 60", {{240, fast}, {150, k60Hz}}, 0, 0, k60Hz},
           {"settles early", {{130, fast}, {90, k60Hz}}, 0, 0, k60Hz},
           {"settles, then hitches", {{240, fast}, {90, k60Hz}, {1, 50}, {10, k60Hz}}, 1, 2, k60Hz},
           {"hitches while it settles", {{240, fast}, {10, k60Hz}, {1, 50}, {90, k60Hz}}, 1, 2, k60Hz},
           {"speeds up, then hitches", {{90, slow}, {70, fast}, {1, slow}, {10, fast}}, 1, 3, fast},
           {"catches up after a freeze",
            {{100, k60Hz}, {1, 800}, {47, 0.1}, {9, k60Hz}, {1, 50}, {5, k60Hz}},
            2,
            17,
            k60Hz},
           {"uncapped", {{900, 0.5}, {1, 6}, {900, 0.5}, {1, 13}, {900, 0.5}}, 1, 2, 1000.0 / 240},
           {"a slow tick", {{8, 1500}, {1, 4500}, {3, 1500}}, 1, 2, 1500}}) {
    SCOPED_TRACE(row.name);
    FrameStory story;
    std::uint64_t count = 1;
    for (const auto& [frames, ms] : row.runs) {
      story.frames(frames, ms);
      count += static_cast<std::uint64_t>(frames);
    }
    const FrameFigures figures = story.final_figures();
    EXPECT_EQ(figures.count, count);
    EXPECT_EQ(figures.hitches, row.hitches);
    EXPECT_EQ(figures.dropped, row.dropped);
    EXPECT_NEAR(to_milliseconds(figures.expected), row.expected_ms, 0.01);
  }
}

TEST(FramePace, AHitchShowsWithTheNextFrameOrInASecond) {
  FrameStory story;
  EXPECT_EQ(story.frames(100, k60Hz).frames(1, 71).frames(1, k60Hz).figures().hitches, 1);
  story.frames(1, 71).wait(from_ms(1000)).add(CaughtUp{});
  EXPECT_EQ(story.figures().hitches, 2);
}

TEST(FramePace, FrequentHitchesDoNotBecomeThePace) {
  FrameStory story;
  for (int i = 0; i < 60; ++i) story.frames(2, k60Hz).frames(1, 50);
  EXPECT_EQ(story.final_figures().hitches, 60);
}

template <class Distribution>
FrameStory story_of_random_frames(Distribution lengths) {
  FrameStory story;
  std::mt19937 random(7);
  for (int i = 0; i < 1500; ++i) story.frames(1, lengths(random));
  return story;
}

TEST(FramePace, JitterAt60HzIsNeitherDroppedNorSlow) {
  const FrameFigures figures =
      story_of_random_frames(std::uniform_real_distribution(k60Hz - 3, k60Hz + 3)).final_figures();
  EXPECT_EQ(figures.dropped, 0);
  EXPECT_EQ(figures.slow, 0);
  EXPECT_NEAR(*figures.expected_fps, 60, 1);
}

TEST(FramePace, AnUnevenProgramDropsOnlyWhatStandsOut) {
  FrameStory story = story_of_random_frames(std::uniform_real_distribution(5.0, 20.0));
  EXPECT_LE(story.final_figures().hitches, 3);
  const std::uint64_t before = story.figures().hitches;
  EXPECT_EQ(story.frames(1, 60).final_figures().hitches, before + 1);
  EXPECT_LE(story_of_random_frames(std::lognormal_distribution(2.3, 0.4)).final_figures().hitches, 30);
}

TEST(IdleFrames, APauseIsNotLateAndLowersNoRate) {
  FrameStory story;
  story.play(80).wait_for_input(5000).usual_work().end_frame().play(10);
  const FrameFigures figures = story.final_figures();
  EXPECT_EQ(figures.count, 92);
  EXPECT_EQ(figures.idle, 1);
  EXPECT_EQ(figures.dropped + figures.frozen + figures.slow, 0);
  EXPECT_NEAR(*figures.fps, 62.5, 0.01);
  EXPECT_EQ(figures.expected, from_ms(16));
}

TEST(IdleFrames, APauseMayBeManyShortPolls) {
  FrameStory story({.target = from_ms(16)});
  for (int i = 0; i < 100; ++i) story.wait_for_input(10).work(1, "main;check_joystick");
  EXPECT_EQ(story.usual_work().end_frame().figures().idle, 1);
  for (int i = 0; i < 100; ++i) story.work(1, "main;check_joystick").wait_for_input(10);
  EXPECT_EQ(story.work(48, "main;resume").end_frame().figures().dropped, 2);
}

TEST(IdleFrames, OnePerKeyPressHasNoRateButCanBeLate) {
  FrameStory story;
  for (const int pause : {300, 90, 150, 2000, 60, 45, 700})
    story.wait_for_input(pause).usual_work().end_frame();
  story.wait_for_input(400).work(80, "main;reflow").wait_for_input(5).end_frame();
  const FrameFigures figures = story.final_figures();
  EXPECT_EQ(figures.idle, 7);
  EXPECT_EQ(figures.hitches, 1);
  EXPECT_EQ(figures.median, from_ms(4));
  EXPECT_EQ(figures.fps, std::nullopt);
  EXPECT_EQ(story.snapshot().frames.expectation, Expectation::Assumed);
  EXPECT_EQ(story.snapshot().frames.hitches.at(0).episode->length(), from_ms(85));
}

TEST(IdleFrames, ABlinkingCursorIsNoPace) {
  FrameStory story;
  for (int i = 0; i < 20; ++i) story.wait_for_input(500).usual_work().end_frame();
  EXPECT_EQ(story.final_figures().idle, 20);
  EXPECT_EQ(story.figures().slow, 0);
}

TEST(IdleFrames, APollThatPacesALoopIsNotIdle) {
  FrameStory story;
  for (int i = 0; i < 150; ++i) story.usual_work().wait_for_input(4).end_frame();
  for (int i = 0; i < 60; ++i) story.usual_work().wait_for_input(36).end_frame();
  story.work(80, "main;autosave").wait_for_input(40).end_frame();
  const FrameFigures figures = story.final_figures();
  EXPECT_EQ(figures.idle, 0);
  EXPECT_EQ(figures.expected, from_ms(40));
  EXPECT_EQ(figures.dropped, 2);
}

TEST(IdleFrames, OtherWaitsAreLate) {
  for (const auto& [kind, stack] : std::vector<std::pair<WaitKind, std::string>>{
           {WaitKind::Event, "main;libGL.so!glXSwapBuffers;libc.so!poll"},
           {WaitKind::Event, "main;libxcb.so!xcb_wait_for_reply;libc.so!poll"},
           {WaitKind::Event, "main;libGLX_mesa.so!?1;libc.so!poll"},
           {WaitKind::Sleep, "main;libc.so!nanosleep"},
           {WaitKind::Stream, "main;libc.so!read"}}) {
    const FrameFigures figures = FrameStory().play(70).sleep(160, kind, stack).end_frame().final_figures();
    EXPECT_EQ(figures.dropped, 9) << stack;
    EXPECT_EQ(figures.doubtful, 0) << stack;
  }
}

TEST(IdleFrames, AWaitForTheProgramsOwnWorkerIsLate) {
  FrameStory story;
  story.blocks("worker", WaitKind::Lock, "work;libc.so!pthread_cond_wait");
  story.play(70).usual_work().wakes("worker", "main").blocks("main", WaitKind::Event, "main;libc.so!poll");
  story.work(1, "work;fetch", "worker").sleep(300, WaitKind::Event, "work;fetch;libc.so!poll", "worker");
  story.work(1, "work;fetch", "worker").wakes("main", "worker");
  EXPECT_EQ(story.usual_work().end_frame().final_figures().hitches, 1);
}

TEST(IdleFrames, InputMayComeThroughAnotherThread) {
  FrameStory story;
  story.blocks("input", WaitKind::Event, "read_events;libxcb.so!xcb_wait_for_event;libc.so!poll");
  story.play(70)
      .blocks("main", WaitKind::Lock, "main;libc.so!pthread_cond_wait")
      .wait(from_ms(900))
      .wakes("input");
  story.work(1, "read_events", "input").wakes("main", "input");
  EXPECT_EQ(story.usual_work().end_frame().final_figures().idle, 1);
}

TEST(IdleFrames, AnUnknownWaitCountsAsLateAndSaysSo) {
  FrameStory story;
  story.play(70).switches("main", Activity::Waiting).wait(from_ms(300)).wakes("main");
  EXPECT_EQ(story.end_frame().final_figures().doubtful, 1);
  EXPECT_THAT(text_of(story.snapshot().warnings.at(0)), testing::HasSubstr("may have been idle"));
}

TEST(KeptHitches, AreTheWorstAndTheLatest) {
  FrameStory story({.target = from_ms(10)});
  story.frames(1, 20).frames(1, 500);
  for (int i = 0; i < 400; ++i) story.frames(1, 10).frames(1, 30);
  story.frames(1, 10).frames(1, 21);
  const std::vector<Hitch> hitches = story.snapshot().frames.hitches;
  ASSERT_EQ(hitches.size(), HitchStore::kWorst + HitchStore::kLatest);
  EXPECT_EQ(hitches.front().episode->length(), from_ms(500));
  EXPECT_EQ(hitches.back().episode->length(), from_ms(21));
  EXPECT_EQ(story.figures().hitches, 403);
}

}  // namespace
}  // namespace rsvp::test
