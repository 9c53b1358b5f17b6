#include <gmock/gmock.h>

#include "analysis/wording/path_wording.h"
#include "frame_story.h"

namespace rsvp::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kExplosion = "main;run;tick;explosion";

TEST(SlowStretch, IsOneHitchWithOneCause) {
  FrameStory story;
  story.play(80);
  for (int i = 0; i < 25; ++i) story.usual_work().work(60, kExplosion).end_frame();
  EXPECT_THAT(story.play(80).final_causes(),
              ElementsAre("25 frames of 64 ms each (expected 16): 60 ms more in explosion"));
  EXPECT_EQ(story.figures().dropped, 75);
  EXPECT_EQ(story.figures().expected, from_ms(16));
  const HitchCauses all = HitchExplainer().explain_all(story.snapshot());
  EXPECT_EQ(group_text(all, all.groups.at(0)), "a stretch of 25 slow frames from explosion");
  EXPECT_EQ(all.groups.at(0).late, from_ms(25 * 48));
}

TEST(SlowStretch, NeverBecomesThePaceAndShowsWhileItLasts) {
  FrameStory story;
  story.play(80);
  for (int i = 0; i < 100; ++i) story.usual_work().work(28, kExplosion).end_frame();
  const EpisodeId id = story.snapshot().frames.hitches.at(0).episode->id;
  for (int i = 0; i < 200; ++i) story.usual_work().work(28, kExplosion).end_frame();
  EXPECT_NEAR(*story.final_figures().expected_fps, 62.5, 0.01);
  ASSERT_EQ(story.snapshot().frames.hitches.size(), 1);
  EXPECT_EQ(story.snapshot().frames.hitches[0].frames, 300);
  EXPECT_EQ(story.snapshot().frames.hitches[0].episode->id, id);
}

TEST(SlowStretch, MayBeOfFramesThatDropNone) {
  FrameStory story;
  story.play(80);
  for (int i = 0; i < 60; ++i) story.usual_work().work(18, kExplosion).end_frame();
  EXPECT_THAT(story.play(10).final_causes(),
              ElementsAre("60 frames of 22 ms each (expected 16): 18 ms more in explosion"));
}

TEST(SlowStretch, DoesNotHideAHitchInItsMiddle) {
  FrameStory story;
  story.play(80);
  for (int i = 0; i < 21; ++i) {
    story.usual_work().lack_cpu(i % 2 == 0 ? 20 : 80);
    if (i == 10) story.work(90, "main;run;tick;autosave");
    story.end_frame();
  }
  EXPECT_THAT(story.final_causes(),
              ElementsAre("10 frames of 54 ms each (expected 16): 50 ms more runnable without a CPU",
                          "114 ms (expected 16): 90 ms more in autosave",
                          "10 frames of 54 ms each (expected 16): 50 ms more runnable without a CPU"));
}

TEST(SlowStretch, OfSleepsInsideTheWorkIsLateButInDoubt) {
  FrameStory story;
  story.play(80);
  for (int i = 0; i < 20; ++i)
    story.usual_work().sleep(40, WaitKind::Sleep, "main;run;tick;scan;libc.so!nanosleep").end_frame();
  EXPECT_THAT(story.final_causes(),
              ElementsAre("20 frames of 44 ms each (expected 16): 40 ms more blocked in "
                          "scan > nanosleep (sleep); this may be on purpose"));
}

TEST(SlowStretch, EndsWhereAnotherFunctionTakesOver) {
  FrameStory story;
  story.play(80);
  for (const char* stack : {kExplosion, "main;run;tick;pathfind"}) {
    for (int i = 0; i < 20; ++i) story.usual_work().work(44, stack).end_frame();
  }
  EXPECT_THAT(story.play(10).final_causes(),
              ElementsAre("20 frames of 48 ms each (expected 16): 44 ms more in explosion",
                          "20 frames of 48 ms each (expected 16): 44 ms more in pathfind"));
}

TEST(SlowStretch, MayBeJustBehindThePace) {
  FrameStory story;
  story.play(80);
  for (int i = 0; i < 100; ++i) story.usual_work().work(15, kExplosion).end_frame();
  EXPECT_THAT(story.play(10).final_causes(),
              ElementsAre("100 frames of 19 ms each (expected 16): 15 ms more in explosion"));
}

TEST(SlowStretch, AtTheStartIsNotThePace) {
  FrameStory story;
  for (int i = 0; i < 15; ++i) story.work(100, "main;load_chunk").end_frame();
  EXPECT_THAT(story.play(80).final_causes(),
              ElementsAre(testing::StartsWith("15 frames of 100 ms each (expected 16): 100 ms")));
}

TEST(ChosenPace, IsOneThatIsSpentInThePacingWait) {
  FrameStory story;
  story.play(80).play(45, 32).usual_work().work(92, kExplosion).end_frame().play(10, 32).play(90).play(6, 50);
  EXPECT_THAT(story.play(80).final_causes(), ElementsAre("96 ms (expected 32): 92 ms more in explosion"));
  EXPECT_EQ(story.figures().expected, from_ms(16));
  EXPECT_LE(*story.figures().normalised_fps, 60);
}

TEST(ChosenPace, MayBeThatOfAMenuWithItsOwnLoop) {
  FrameStory story;
  story.play(80);
  for (int i = 0; i < 40; ++i)
    story.work(2, "main;menu;draw")
        .sleep(48, WaitKind::Sleep, "main;menu;pace;libc.so!nanosleep")
        .end_frame();
  EXPECT_THAT(story.final_causes(), IsEmpty());
  EXPECT_EQ(story.figures().expected, from_ms(50));
}

TEST(ChosenPace, MayBeSpentInALimiterThatSpins) {
  FrameStory story;
  for (int i = 0; i < 140; ++i)
    story.usual_work().work(i < 80 ? 12 : 28, "main;run;limit_rate;libc.so!clock_gettime").end_frame();
  EXPECT_THAT(story.final_causes(), IsEmpty());
}

TEST(ChosenPace, MayBeSpentInASpinThatHasNoTellingName) {
  FrameStory story;
  for (int i = 0; i < 140; ++i)
    story.usual_work().work(i < 80 ? 13 : 29, "main;run;finish;libc.so!clock_gettime").end_frame();
  EXPECT_THAT(story.final_causes(), IsEmpty());
}

TEST(ChosenPace, IsNotOneOfWorkThatReadsTheClock) {
  FrameStory story;
  for (int i = 0; i < 140; ++i) {
    story.work(4, "main;run;draw;libc.so!clock_gettime");
    story.work(i < 80 ? 13 : 30, "main;run;simulate;libc.so!clock_gettime").end_frame();
  }
  EXPECT_EQ(story.final_figures().dropped, 60);
}

TEST(ChosenPace, IsNotOneOfASpinThatOrdinaryFramesDoNotMake) {
  FrameStory story;
  for (int i = 0; i < 300; ++i) story.usual_work().end_frame();
  for (int i = 0; i < 60; ++i)
    story.usual_work().work(30, "main;run;explode;libc.so!clock_gettime").end_frame();
  EXPECT_THAT(story.final_causes(), ElementsAre(HasSubstr("30 ms more in explode")));
}

TEST(ChosenPace, MayBeThatOfALevelAfterAShortUncappedMenu) {
  FrameStory story;
  for (int i = 0; i < 100; ++i) story.work(1, "main;run;menu").end_frame();
  for (int i = 0; i < 60; ++i) story.work(20, "main;run;tick;draw").limit(13).end_frame();
  EXPECT_THAT(story.final_causes(), IsEmpty());
}

TEST(FrameLimiter, ThatSpinsToAGridIsNotTheCause) {
  FrameStory story;
  const std::string spin = "main;run;finish;libc.so!clock_gettime";
  for (int i = 0; i < 100; ++i) story.work(12, "main;run;tick;draw").work(4, spin).end_frame();
  story.work(12, "main;run;tick;draw").work(6, "main;run;tick;autosave").work(14, spin).end_frame();
  EXPECT_THAT(story.final_causes(), ElementsAre("32 ms (expected 16): 6 ms more in autosave"));
}

TEST(SlowStretch, JustBehindThePaceDoesNotRaiseIt) {
  FrameStory story;
  story.play(80);
  for (int i = 0; i < 140; ++i) story.usual_work().work(14, kExplosion).end_frame();
  EXPECT_EQ(story.final_figures().expected, from_ms(16));
}

TEST(SteadyLoop, IsLateButInDoubtIfAnUnknownThreadFeedsItLate) {
  FrameStory story;
  story.add(WaitTracingChanged{{WaitTracing::Source::Stacks, false}});
  for (int i = 0; i < 100; ++i)
    story.sleep(i == 90 ? 200 : 12, WaitKind::Lock, "main;run;take;libc.so!sem_wait")
        .usual_work()
        .end_frame();
  EXPECT_THAT(story.final_causes(), ElementsAre(HasSubstr("this may be on purpose")));
}

TEST(FrameLimiter, IsNotTheOneOfTwoLongSleepsThatGrows) {
  FrameStory story;
  for (int i = 0; i < 150; ++i) {
    const bool is_slow = i >= 80 && i < 110;
    story.work(1, "main;run;tick")
        .sleep(is_slow ? 55 : 10, WaitKind::Sleep, "main;run;query;libc.so!nanosleep");
    if (!is_slow) story.limit(5);
    story.end_frame();
  }
  EXPECT_THAT(story.final_causes(), ElementsAre(StartsWith("30 frames of 56 ms each (expected 16)")));
}

TEST(SlowTicks, OfAPollAreAPace) {
  FrameStory story;
  for (int i = 0; i < 30; ++i) {
    const int work = i == 20 ? 100 : i == 25 ? 400 : 10;
    story.work(work, "main;run;tick");
    if (work < 200) story.sleep(200 - work, WaitKind::Event, "main;run;serve;libc.so!poll");
    story.end_frame();
  }
  EXPECT_THAT(story.final_causes(), ElementsAre(StartsWith("400 ms (expected 200)")));
}

TEST(SlowTicks, AreOverWhenInputComesBetweenThem) {
  FrameStory story;
  const auto poll = [&](double ms) { story.sleep(ms, WaitKind::Event, "main;run;next;libc.so!poll"); };
  for (int i = 0; i < 12; ++i) {
    poll(496);
    story.usual_work().end_frame();
  }
  poll(130);
  story.usual_work().work(80, "main;run;reflow").end_frame();
  EXPECT_THAT(story.final_causes(), ElementsAre(StartsWith("84 ms (expected 16.7)")));
}

TEST(BusyMachine, DoesNotMakeAMultipleOfAGridThePace) {
  FrameStory story;
  for (int i = 0; i < 90; ++i) {
    const bool misses_two = i % 3 == 0;
    story.work(12, "main;run;tick;draw").lack_cpu(misses_two ? 24 : 12);
    if (i == 60) story.work(32, "main;run;tick;autosave");
    story.limit(misses_two ? 12 : 8).end_frame();
  }
  EXPECT_THAT(story.final_causes(), Contains(HasSubstr("(expected 16): 32 ms more in autosave")));
}

TEST(SteadyLoop, IsIdleInTheTurnsThatItSkips) {
  FrameStory story;
  story.play(80);
  for (const int skipped : {1, 1, 1, 1, 1, 3, 0, 2, 7, 1, 4, 2, 2, 0, 5, 1, 3, 9, 2}) {
    for (int i = 0; i < skipped; ++i) story.sleep(16, WaitKind::Sleep, "main;run;libc.so!nanosleep");
    story.play(1);
  }
  story.usual_work().work(30, "main;run;tick;autosave").end_frame().play(5);
  EXPECT_THAT(story.final_causes(), ElementsAre(StartsWith("34 ms (expected 16)")));
}

TEST(BusyMachine, LowersNoExpectedRate) {
  for (const int calm_frames : {80, 0}) {
    FrameStory story;
    story.play(calm_frames);
    for (int i = 0; i < 300; ++i) story.usual_work().lack_cpu(4 + i * 7 % 13).limit(12).end_frame();
    EXPECT_EQ(story.final_figures().expected, from_ms(16)) << calm_frames;
  }
}

TEST(BusyMachine, DoesNotMakeATimersTicksLookLikeInput) {
  FrameStory story;
  int since_tick = 0;
  for (int i = 0; i < 100; ++i) {
    story.wait_for_input(50 - since_tick);
    const int starved = 10 + i * 7 % 25;
    story.lack_cpu(starved).usual_work().end_frame();
    since_tick = starved + 4;
  }
  EXPECT_EQ(story.final_figures().hitches, 0);
  EXPECT_NEAR(story.figures().expected / from_ms(1), 50, 1);
}

TEST(FrameLimiter, IsNotALongerRead) {
  FrameStory story;
  for (int i = 0; i < 120; ++i) {
    story.work(1, "main;run;draw");
    story.sleep(i == 100 ? 299 : 9, WaitKind::Stream, "main;run;query_server;libc.so!read");
    story.limit(6).end_frame();
  }
  EXPECT_THAT(story.final_causes(),
              ElementsAre(testing::ContainsRegex("290 ms more blocked in .*query_server")));
}

TEST(FrameLimiter, IsNeitherOfTwoLongSleeps) {
  FrameStory story;
  for (int i = 0; i < 120; ++i) {
    story.work(1, "main;run;draw");
    story.sleep(i == 100 ? 300 : 10, WaitKind::Sleep, "main;run;net;libc.so!nanosleep");
    story.limit(5).end_frame();
  }
  EXPECT_THAT(story.final_causes(), ElementsAre(testing::HasSubstr("290 ms more blocked in net")));
}

TEST(FrameLimiter, IsNotTheCauseOfAFrameThatMissedItsTurn) {
  for (const char* wait :
       {"main;run;pace;libc.so!nanosleep", "main;run;libGL.so!glXSwapBuffers;libc.so!poll"}) {
    FrameStory story;
    const WaitKind kind = std::string_view(wait).ends_with("poll") ? WaitKind::Event : WaitKind::Sleep;
    for (int i = 0; i < 80; ++i) story.work(14, "main;run;draw").sleep(2, kind, wait).end_frame();
    story.work(14, "main;run;draw").work(4, "main;run;autosave").sleep(14, kind, wait).end_frame();
    EXPECT_THAT(story.final_causes(), ElementsAre("32 ms (expected 16): 4 ms more in autosave")) << wait;
  }
}

TEST(FrameLimiter, ThatWakesLateIsNotNamed) {
  EXPECT_THAT(FrameStory().play(80).play(1, 46).play(5).final_causes(),
              ElementsAre("46 ms (expected 16): its wait for the next frame ran 30 ms over"));
}

TEST(SteadyLoop, IsLateInAPollElsewhere) {
  FrameStory story;
  story.play(80)
      .usual_work()
      .sleep(300, WaitKind::Event, "main;run;tick;ask_server;libc.so!poll")
      .end_frame();
  EXPECT_THAT(story.final_causes(),
              ElementsAre("304 ms (expected 16): 300 ms more blocked in ask_server > poll "
                          "(event wait); this may be on purpose"));
}

TEST(SteadyLoop, IsIdleWhileItSleepsWithNothingToDraw) {
  for (const char* nap : {"main;run;pace;libc.so!nanosleep", "main;run;libc.so!nanosleep",
                          "main;run;wait_for_change;libc.so!nanosleep"}) {
    FrameStory story;
    story.play(80);
    for (const int naps : {3, 40, 7}) {
      for (int i = 0; i < naps; ++i) story.sleep(10, WaitKind::Sleep, nap);
      story.play(naps);
    }
    EXPECT_THAT(story.final_causes(), IsEmpty()) << nap;
    EXPECT_EQ(story.figures().idle, 3) << nap;
  }
}

TEST(SteadyLoop, IsLateWhileItsWorkRetries) {
  FrameStory story;
  story.play(80).usual_work();
  for (int i = 0; i < 10; ++i) story.sleep(10, WaitKind::Sleep, "main;run;tick;connect;libc.so!nanosleep");
  EXPECT_EQ(story.end_frame().final_figures().hitches, 1);
}

TEST(SteadyLoop, IsLateButInDoubtWhileAFunctionPollsForSomething) {
  FrameStory story;
  story.play(80).usual_work();
  for (int i = 0; i < 30; ++i) story.sleep(10, WaitKind::Sleep, "main;run;wait_for_server;libc.so!nanosleep");
  EXPECT_THAT(story.end_frame().final_causes(),
              ElementsAre("304 ms (expected 16): 300 ms more blocked in wait_for_server > nanosleep (sleep); "
                          "this may be on purpose"));
}

TEST(SteadyTyping, IsNoFrameRate) {
  FrameStory story;
  for (int i = 0; i < 40; ++i) {
    story.wait_for_input(96).add(InputSeen{story.thread("main"), "key"});
    story.usual_work().end_frame();
  }
  EXPECT_EQ(story.final_figures().fps, std::nullopt);
}

TEST(HitchGroups, RankByCost) {
  FrameStory story;
  for (int i = 0; i < 3; ++i) story.play(30).usual_work().work(30, kExplosion).end_frame();
  story.play(30).usual_work().work(300, "main;run;tick;autosave").end_frame().finish();
  EXPECT_EQ(HitchExplainer().explain_all(story.snapshot()).groups.at(0).name, "autosave");
}

TEST(HitchGroups, JoinStallsThatOnlyChanceNamesDifferently) {
  FrameStory story;
  // One sample more or less decides whether collide holds enough of it to be named.
  for (const int own : {11, 13}) {
    story.play(70).usual_work().work(own, "main;run;tick;physics");
    story.work(40 - own, "main;run;tick;physics;collide").end_frame();
  }
  // The ordinary frames before the second have a sample in the dispatcher, and those before the first have
  // none.
  story.play(70).usual_work().work(50, "main;run;tick;dispatch;autosave").end_frame();
  for (int i = 0; i < 200; ++i) story.usual_work().work(1, "main;run;tick;dispatch").limit(11).end_frame();
  story.usual_work().work(50, "main;run;tick;dispatch;autosave").end_frame().finish();
  std::vector<std::string> names;
  const HitchCauses all = HitchExplainer().explain_all(story.snapshot());
  names.reserve(all.groups.size());
  for (const HitchGroup& group : all.groups) names.push_back(group_text(all, group));
  EXPECT_THAT(names, ElementsAre("2 hitches from autosave", "2 hitches from physics"));
}

std::string only_step_of(FrameStory& story) {
  const Snapshot snapshot = story.end_frame().finish().snapshot();
  return step_text(snapshot, snapshot.frames.hitches.at(0).episode->path.back());
}

TEST(StepNames, AreThoseOfTheCommonCallerWithTheSplit) {
  for (const std::string caller : {"main;tick;", "main;tick+"}) {
    FrameStory story({.target = from_ms(10)});
    story.work(24, caller + "ai").work(20, caller + "audio").work(19, caller + "cloth");
    story.work(18, caller + "water").work(17, caller + "ui");
    EXPECT_EQ(only_step_of(story), "running in tick (ai 24 ms, audio 20 ms, cloth 19 ms and 2 others)");
  }
}

TEST(StepNames, AreThoseOfAFunctionThatHoldsMost) {
  FrameStory story({.target = from_ms(10)});
  EXPECT_EQ(only_step_of(story.work(51, "main;tick;ai").work(49, "main;tick;audio")), "running in ai");
}

TEST(StepNames, DoNotRestOnAStraySample) {
  FrameStory story({.target = from_ms(10)});
  story.work(1, "main;tick;ai").wait(from_ms(90));
  EXPECT_EQ(only_step_of(story), "running");
}

TEST(StepNames, AreNotBorrowedFromBeforeTheSpan) {
  FrameStory story({.target = from_ms(10)});
  story.work(10, "main;unrelated_work").end_frame().wait(from_ms(0.1));
  EXPECT_EQ(only_step_of(story.lack_cpu(50)), "runnable");
  const Snapshot snapshot = story.snapshot();
  for (const StackWeight& weight : snapshot.frames.hitches.at(0).episode->weights)
    EXPECT_EQ(snapshot[weight.stack].location, kNoStackLocation);

  FrameStory sampled({.target = from_ms(10)});
  EXPECT_EQ(only_step_of(sampled.work(3, "main;draw").lack_cpu(50)), "runnable in draw");
}

TEST(ThreadNames, HaveTheTidIfTheyAreShared) {
  Story story;
  const ThreadId first = story.new_thread("worker", false);
  const ThreadId loader = story.new_thread("loader", false);
  story.new_thread("worker", false);
  EXPECT_THAT(thread_name(story.snapshot(), first), testing::MatchesRegex("worker \\([0-9]+\\)"));
  EXPECT_EQ(thread_name(story.snapshot(), loader), "loader");
}

}  // namespace
}  // namespace rsvp::test
