#include <gmock/gmock.h>

#include "analysis/frame_story.h"
#include "analysis/server_story.h"
#include "analysis/wording/change_wording.h"
#include "support/run_story.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

Comparison compared(const Snapshot& before, const Snapshot& now, const Query& query = {}) {
  return compare(now, query, make_profile(now, query), {"old", before});
}

// "save -4.00 ms", for all that changed and are no wrappers.
std::vector<std::string> changes_in(const Comparison& comparison) {
  std::vector<std::string> lines;
  for (const FunctionChange& row : std::span(comparison.functions).first(comparison.changed))
    lines.push_back(row.name + ' ' + difference_text(row.self.is_noise ? row.total : row.self));
  return lines;
}

std::vector<std::string> figures_in(const Comparison& comparison) {
  std::vector<std::string> lines;
  for (const FigureChange& figure : comparison.verdict.figures) {
    if (!figure.change.is_noise)
      lines.push_back(label_of(figure, comparison.unit) + ' ' + from_to_text(figure.change));
  }
  return lines;
}

// It draws as fast as it can.
Snapshot busy_game(int frames, int shadow_ms) {
  FrameStory story;
  for (int i = 0; i < frames; ++i) {
    for (const char* part : {"physics", "audio", "draw;fill", "input"})
      story.work(2, std::string("main;tick;") + part);
    story.work(shadow_ms, "main;tick;draw;shadows").end_frame();
  }
  return story.finish().snapshot();
}

TEST(Comparison, ByFrameShowsOnlyTheFunctionThatWentAndNotItsCallers) {
  const Comparison comparison = compared(busy_game(300, 8), busy_game(500, 0));
  EXPECT_EQ(comparison.unit.kind, WorkUnit::Kind::Frame);
  EXPECT_THAT(changes_in(comparison), ElementsAre("shadows -7.97 ms"));
  EXPECT_EQ(std::ranges::count(comparison.functions, true, &FunctionChange::is_wrapper), 3)
      << "main, tick and draw";
  EXPECT_EQ(verdict_text(comparison), "Better than old");
  EXPECT_THAT(figures_in(comparison), ElementsAre("fps 62.5 to 125", "median frame 16.0 ms to 8.00 ms",
                                                  "p99 frame 16.0 ms to 8.00 ms"));
}

TEST(Comparison, OfLikeRunsOfOtherLengthsFindsNothing) {
  const Comparison comparison = compared(busy_game(200, 8), busy_game(900, 8));
  EXPECT_THAT(changes_in(comparison), IsEmpty());
  EXPECT_EQ(comparison.verdict.kind, Verdict::Kind::Same);
}

TEST(Comparison, LeavesOutTheDropsOfAnotherPace) {
  const auto has_drops = [](const Comparison& comparison) {
    return std::ranges::count(comparison.verdict.figures, FigureChange::Figure::Drops,
                              &FigureChange::figure) > 0;
  };
  EXPECT_TRUE(has_drops(compared(busy_game(200, 8), busy_game(200, 8))));
  EXPECT_FALSE(has_drops(compared(busy_game(200, 8), busy_game(200, 0))));
}

TEST(Comparison, OfARangeCountsOnlyItsFrames) {
  const Snapshot now = busy_game(900, 8);
  EXPECT_THAT(changes_in(compared(busy_game(200, 8), now, {.newest = 4000})), IsEmpty());
  EXPECT_THAT(
      changes_in(compared(busy_game(200, 8), now, {.after = now.start + 2s, .until = now.start + 5s})),
      IsEmpty());
}

TEST(Comparison, NamesTheCausesThatWentAndCame) {
  const auto game = [](const char* stutter, int times) {
    FrameStory story;
    for (int i = 0; i < 10; ++i) {
      story.play(40);
      if (i < times) story.usual_work().work(60, stutter).end_frame();
    }
    return story.play(40).finish().snapshot();
  };
  const Comparison comparison = compared(game("main;run;tick;autosave", 10), game("main;run;tick;load", 1));
  EXPECT_THAT(cause_sentences(comparison.verdict),
              ElementsAre("No longer seen: autosave (10 delays lost 480 ms).",
                          "New causes of delay: load (1 delay lost 48 ms)."));
  EXPECT_THAT(figures_in(comparison), testing::Contains(testing::StartsWith("dropped frames a minute")));
  EXPECT_EQ(comparison.verdict.kind, Verdict::Kind::Better);
}

TEST(Comparison, ByRequestDoesNotTakeMoreLoadForSlowerCode) {
  const auto server = [](int requests, int parse_ms, Duration idle) {
    ServerStory story;
    for (int i = 0; i < requests; ++i)
      story.reads(1).works(2, "get").works(parse_ms, "parse").writes(1).idles(idle);
    return story.finish().snapshot();
  };
  EXPECT_THAT(changes_in(compared(server(200, 1, 20ms), server(800, 1, 2ms))), IsEmpty());
  const Comparison comparison = compared(server(200, 1, 20ms), server(800, 3, 2ms));
  EXPECT_EQ(changed_functions_text(comparison), "parse went from 1.00 ms to 3.00 ms per request.");
  EXPECT_THAT(figures_in(comparison), testing::Contains("p99 latency of port of main 3.00 ms to 5.00 ms"));
  EXPECT_EQ(comparison.verdict.kind, Verdict::Kind::Worse);
}

Snapshot tool_run(int rounds, Duration parse_time, bool is_launched) {
  RunStory story("tool", {.is_launched = is_launched});
  for (int i = 0; i < rounds; ++i) {
    for (const char* stack : {"main;read", "main;sort", "main;check", "main;write"})
      story.runs(RunStory::kRoot, stack).pass(10ms);
    story.runs(RunStory::kRoot, "main;parse").pass(parse_time);
  }
  return story.finish(is_launched);
}

TEST(Comparison, OfWholeRunsIsOfAllTheirTime) {
  const Comparison comparison = compared(tool_run(50, 40ms, true), tool_run(50, 10ms, true));
  EXPECT_EQ(changed_functions_text(comparison), "parse went from 2.00 s to 500 ms per run.");
  EXPECT_THAT(figures_in(comparison), ElementsAre("length of the run 4.00 s to 2.50 s"));
}

TEST(Comparison, WithoutAnyUnitInfersTheWorkFromTheUntouchedCodeAndSaysSo) {
  const Comparison comparison = compared(tool_run(50, 40ms, false), tool_run(100, 0ms, false));
  EXPECT_THAT(changes_in(comparison), ElementsAre("parse -500 ms"));
  EXPECT_THAT(inferred_work_text(comparison.unit), testing::HasSubstr("2.00 times"));
  EXPECT_FALSE(compared(tool_run(50, 40ms, false), tool_run(90, 40ms, false)).unit.inferred_speed);
}

TEST(Comparison, ARunThatFailedIsWorseHoweverQuickItWas) {
  RunStory story("tool", {});
  story.runs(RunStory::kRoot, "main;read")
      .pass(500ms)
      .add(ThreadFailed{RunStory::kRoot, story.stack("main;read")})
      .finish(false);
  const Comparison comparison =
      compared(tool_run(50, 40ms, true), story.add(ProcessExited{{{}, 11, "SIGSEGV"}}).snapshot());
  EXPECT_EQ(comparison.verdict.kind, Verdict::Kind::Worse);
  EXPECT_NE(comparison.unit.kind, WorkUnit::Kind::Run);
  EXPECT_THAT(cause_sentences(comparison.verdict), ElementsAre("This run crashed in read."));
}

TEST(Comparison, ARunThatOnlyLackedACpuIsNoWorse) {
  const auto run = [](Activity held_up, Duration time) {
    RunStory story("tool", {});
    story.add(ResourcesRead{})
        .runs(RunStory::kRoot, "main;sort")
        .pass(1s)
        .stops(RunStory::kRoot, held_up)
        .pass(time);
    story.runs(RunStory::kRoot, "main;sort").pass(1s).add(ResourcesRead{{.cpu_time = 2s}});
    return story.finish();
  };
  const Verdict starved = compared(run(Activity::Runnable, 1ms), run(Activity::Runnable, 1s)).verdict;
  EXPECT_EQ(starved.kind, Verdict::Kind::Same);
  EXPECT_TRUE(starved.blames_machine);
  EXPECT_EQ(compared(run(Activity::Runnable, 1ms), run(Activity::Waiting, 1s)).verdict.kind,
            Verdict::Kind::Worse);
}

TEST(Comparison, AnotherMixOfCallsChangesNoFunction) {
  const auto server = [](int gets) {
    PathStory story;
    const auto call = [&](const std::string& name, int ms) {
      story.add(TransactionBegan{TransactionSource::Markers, {1}, story.thread("main"), name})
          .samples(ms, "main;" + name);
      story.end();
    };
    for (int i = 0; i < 50; ++i) {
      call("report", 20);
      for (int j = 0; j < gets; ++j) call("get", 2);
    }
    return story.finish().snapshot();
  };
  EXPECT_THAT(changes_in(compared(server(5), server(20))), IsEmpty());
}

TEST(Comparison, AThreadThatRunsByTheClockDoesNotChangeWithTheFrameRate) {
  const auto game = [](int physics_ms) {
    FrameStory story;
    for (int ms = 1; ms <= 8000; ++ms) {
      story.work(1, "main;physics");
      if (ms % 5 == 0) story.add(Sample{story.thread("audio"), Story::kPeriod, story.stack("start;mix")});
      if (ms % physics_ms == 0) story.end_frame();
    }
    return story.finish().snapshot();
  };
  EXPECT_THAT(changes_in(compared(game(16), game(8))), ElementsAre(testing::StartsWith("physics ")));
}

TEST(Comparison, CountsCpuTimeFromTheFirstFrameAndNoCauseAsGoneFromTooShortARun) {
  const auto game = [](int frames, Duration work) {
    FrameStory story;
    Duration used{};
    story.add(ResourcesRead{}).wait(1s).add(ResourcesRead{{.cpu_time = used += 1s}});
    story.add(FrameSourceChanged{{FrameSource::Kind::Function, "draw"}});
    story.end_frame();
    for (int i = 1; i <= frames; ++i) {
      if (i == 200) story.usual_work().work(60, "main;run;tick;save").end_frame();
      story.play(1).add(ResourcesRead{{.cpu_time = used += work}});
    }
    return story.finish().snapshot();
  };
  const Verdict verdict = compared(game(300, 4ms), game(100, 4ms)).verdict;
  EXPECT_NEAR(
      std::ranges::find(verdict.figures, FigureChange::Figure::Cpu, &FigureChange::figure)->change.now, 4,
      1e-3);
  EXPECT_THAT(cause_sentences(verdict), IsEmpty());
}

TEST(Comparison, DoesNotSpreadAnUnchangedStartUpOverTheFrames) {
  const auto game = [](int frames, Duration loading) {
    RunStory story("game", {});
    story.runs(RunStory::kRoot, "main;load").pass(loading).runs(RunStory::kRoot, "main;draw");
    story.add(FrameSourceChanged{{FrameSource::Kind::Markers, "markers"}});
    for (int i = 0; i < frames; ++i) story.add(FrameEnded{RunStory::kRoot}).pass(10ms);
    return story.finish();
  };
  const auto is_load = testing::Contains(testing::StartsWith("load "));
  EXPECT_THAT(changes_in(compared(game(100, 1s), game(400, 1s))), testing::Not(is_load));
  EXPECT_THAT(changes_in(compared(game(100, 1s), game(100, 2s))), is_load);
}

}  // namespace
}  // namespace rsvp::test
