#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "analysis/frames/frame_totals.h"
#include "frame_story.h"

namespace rsvp::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

TEST(FrameFormulas, OneFrameAtATime) {
  struct Row {
    double ms, expected_ms;
    unsigned dropped;
    double small, large;
    unsigned slow, frozen;
  };
  for (const Row& row : std::vector<Row>{{0.1, k60Hz, 0, 0, 0, 0, 0},
                                         {k60Hz, k60Hz, 0, 0, 0, 0, 0},
                                         {24.9, k60Hz, 0, 0, 0, 0, 0},
                                         {25.1, k60Hz, 1, 1, 0, 1, 0},
                                         {71, k60Hz, 3, 3, 0, 1, 0},
                                         {5 * k60Hz, k60Hz, 4, 4, 1, 1, 0},
                                         {8 * k60Hz, k60Hz, 7, 7, 1.75, 1, 0},
                                         {700, k60Hz, 15, 15, 3.75, 1, 0},
                                         {701, k60Hz, 15, 15, 3.75, 1, 1},
                                         {15, 10, 1, 1, 0, 0, 0},
                                         {16, 8, 1, 1, 0, 0, 0},
                                         {17, 8, 1, 1, 0, 1, 0},
                                         {33, 33, 0, 0, 0, 1, 0}}) {
    SCOPED_TRACE(testing::Message() << row.ms << " ms for " << row.expected_ms);
    const FrameFigures figures = FrameStory().frames(1, row.ms, row.expected_ms).figures();
    EXPECT_EQ(figures.count, 2);
    EXPECT_EQ(figures.measured, 1);
    EXPECT_EQ(figures.dropped, row.dropped);
    EXPECT_EQ(figures.accounted, (row.dropped + 1) * from_ms(row.expected_ms));
    EXPECT_EQ(figures.small_drops, row.small);
    EXPECT_EQ(figures.large_drops, row.large);
    EXPECT_EQ(figures.slow, row.slow);
    EXPECT_EQ(figures.frozen, row.frozen);
  }
}

TEST(FrameFormulas, RatesPercentilesAndTimeBetweenDrops) {
  const FrameFigures figures =
      FrameStory({.target = from_ms(10)}).frames(980, 10).frames(19, 20).frames(1, 80).figures();
  EXPECT_EQ(figures.hitches, 20);
  EXPECT_EQ(figures.dropped, 26);
  EXPECT_NEAR(*figures.fps, 1000 / 10.26, 1e-6);
  EXPECT_NEAR(*figures.expected_fps, 100, 1e-6);
  EXPECT_NEAR(*figures.normalised_fps, 600 / 10.26, 1e-6);
  EXPECT_NEAR(to_seconds(*figures.between_small_drops), 10.26 / 26, 1e-6);
  EXPECT_NEAR(to_seconds(*figures.between_large_drops), 10.26 / 1.75, 1e-6);
  EXPECT_EQ(figures.median, from_ms(10));
  EXPECT_EQ(figures.p95, from_ms(10));
  EXPECT_EQ(figures.p99, from_ms(20));
  EXPECT_EQ(figures.longest, from_ms(80));
  EXPECT_NEAR(*figures.low_1_percent_fps, 1000.0 / 26, 1e-6);
  EXPECT_NEAR(*figures.low_01_percent_fps, 12.5, 1e-6);
  std::vector<std::uint64_t> counts(figures.histogram.size());
  std::ranges::transform(figures.histogram, counts.begin(), &FrameBin::count);
  EXPECT_THAT(counts, ElementsAre(980, 0, 19, 0, 0, 1));
}

TEST(FrameFormulas, ThresholdsAreConfigurable) {
  FrameStory story(
      {.target = from_ms(10), .small_drop = 2, .large_drop = 5, .slow = from_ms(25), .frozen = from_ms(50)});
  const FrameFigures figures = story.frames(1, 20).frames(1, 40).frames(1, 70).figures();
  EXPECT_EQ(figures.small_drops, 4.5);
  EXPECT_EQ(figures.large_drops, 1.2);
  EXPECT_EQ(figures.slow, 2);
  EXPECT_EQ(figures.frozen, 1);
}

TEST(FrameFormulas, AMarkerOutranksTheTarget) {
  FrameStory story({.target = from_ms(10)});
  EXPECT_EQ(story.frames(1, 40, 40).figures().dropped, 0);
  EXPECT_EQ(story.snapshot().frames.expectation, Expectation::Marker);
  EXPECT_EQ(story.frames(1, 40).figures().dropped, 3);
  EXPECT_EQ(story.snapshot().frames.expectation, Expectation::Target);
}

TEST(FrameFormulas, RecentFiguresCoverOnlyTheirTime) {
  FrameStory story({.target = from_ms(10)});
  story.frames(1, 50).frames(30, 10);
  const FrameFigures figures = recent_figures(story.snapshot().frames, story.now() - from_ms(200));
  EXPECT_EQ(figures.count, 20);
  EXPECT_EQ(figures.dropped, 0);
}

RC_GTEST_PROP(LengthHistogram, QuantilesAreWithinTheStatedError, ()) {
  auto ticks = *rc::gen::nonEmpty(
      rc::gen::container<std::vector<std::int64_t>>(rc::gen::inRange<std::int64_t>(1, 40'000'000)));
  LengthHistogram histogram;
  for (const std::int64_t length : ticks) histogram.add(Duration(length));
  std::ranges::sort(ticks);
  for (std::size_t i = 0; i < ticks.size(); ++i) {
    const Duration found = histogram.quantile(static_cast<double>(i + 1) / static_cast<double>(ticks.size()));
    RC_ASSERT(std::abs(found.count() - ticks[i]) <= ticks[i] / 128);
  }
}

TEST(FrameCount, AFrameAfterALossHasNoLength) {
  FrameStory story({.target = from_ms(10)});
  story.frames(3, 10).add(FramesLost{40});
  const FrameFigures figures = story.frames(1, 410).frames(2, 10).figures();
  EXPECT_EQ(figures.count, 7);
  EXPECT_EQ(figures.measured, 5);
  EXPECT_EQ(figures.lost, 40);
  EXPECT_EQ(figures.dropped, 0);
}

TEST(FrameCount, ANewSourceStartsOverOnlyIfItSaysSo) {
  FrameStory story({.target = from_ms(10)});
  story.frames(5, 30).add(FrameSourceChanged{{FrameSource::Kind::Presentation, "eglSwapBuffers"}, false});
  EXPECT_EQ(story.frames(2, 10).figures().count, 8);
  story.add(FrameSourceChanged{{FrameSource::Kind::Function, "tick"}, true});
  EXPECT_EQ(story.frames(2, 10).figures().count, 2);
  EXPECT_THAT(story.snapshot().frames.hitches, testing::IsEmpty());
  EXPECT_EQ(story.snapshot().frames.source->name, "tick");
}

TEST(FrameCount, MarksAreTakenInOrderOfTime) {
  FrameStory story({.target = from_ms(10)});
  story.wait(from_ms(20)).frame().wait(from_ms(-10)).frame().wait(from_ms(-5)).add(SceneBegan{"menu"});
  story.add(CaughtUp{});
  EXPECT_EQ(story.figures().count, 1);
  EXPECT_EQ(story.wait(from_ms(15)).add(CaughtUp{}).snapshot().frames.recent.size(), 2);
  EXPECT_EQ(story.figures().longest, from_ms(10));
  EXPECT_EQ(scene_figures(story.snapshot().frames, SceneId{0}).count, 2);
}

std::vector<std::string> scene_rows(const FrameStory& story) {
  const Snapshot snapshot = story.snapshot();
  std::vector<std::string> rows;
  for (const SceneFigures& row : all_scene_figures(snapshot.frames)) {
    rows.push_back(scene_path(snapshot.frames, row.id) + ": " + std::to_string(row.figures.count) +
                   " frames, " + std::to_string(row.figures.dropped) + " dropped, " +
                   std::to_string(std::lround(row.share * 100)) + "%");
  }
  return rows;
}

TEST(Scenes, NestAndShareTheirParentsFrames) {
  FrameStory story;
  story.frames(19, 20).add(SceneBegan{"level"});
  for (int round = 0; round < 2; ++round) {
    story.frames(30, 20).add(SceneBegan{"boss"});
    story.frames(9, 20).frames(1, 60).add(SceneEnded{"boss"});
  }
  story.add(SceneEnded{"level"}).finish();
  EXPECT_THAT(scene_rows(story),
              ElementsAre("level: 80 frames, 4 dropped, 80%", "level > boss: 20 frames, 4 dropped, 25%"));
  const FrameRecord record = story.snapshot().frames;
  EXPECT_EQ(record.scenes[1].runs, 2);
  EXPECT_EQ(scene_path(record, record.hitches.at(0).scene), "level > boss");
}

TEST(Scenes, OneInsideAFrameGetsThatFrame) {
  FrameStory story({.target = from_ms(10)});
  story.add(SceneBegan{"load"}).wait(from_ms(20)).add(SceneEnded{"load"});
  story.frames(3, 10);
  EXPECT_THAT(scene_rows(story), ElementsAre("load: 1 frames, 2 dropped, 25%"));
}

TEST(Scenes, OneMayOutlastItsParent) {
  FrameStory story({.target = from_ms(10)});
  story.add(SceneBegan{"menu"});
  story.frames(3, 10).add(SceneBegan{"take"});
  story.frames(1, 10).add(SceneEnded{"menu"});
  story.frames(5, 10);
  EXPECT_THAT(scene_rows(story),
              ElementsAre("menu: 4 frames, 0 dropped, 40%", "menu > take: 6 frames, 0 dropped, 25%"));
}

TEST(Scenes, MistakesWarnAndCorruptNothing) {
  FrameStory story({.target = from_ms(10)});
  story.add(SceneEnded{"boss"}).add(SceneBegan{"level"});
  story.frames(2, 10).add(SceneBegan{"level"});
  story.frames(2, 10).add(SceneEnded{"level"});
  story.frames(3, 10);
  EXPECT_THAT(scene_rows(story), ElementsAre("level: 4 frames, 0 dropped, 50%"));
  EXPECT_THAT(story.snapshot().warnings,
              ElementsAre(testing::ResultOf([](const Warning& warning) { return text_of(warning); },
                                            HasSubstr("\"boss\" was stopped without a start")),
                          testing::ResultOf([](const Warning& warning) { return text_of(warning); },
                                            HasSubstr("\"level\" was started while it was running"))));
}

TEST(Scenes, NamesAndWarningsAreBounded) {
  FrameStory story({.target = from_ms(10)});
  for (int i = 0; i < 400; ++i) {
    const std::string name = std::to_string(i) + std::string(200, '\n');
    story.add(SceneBegan{name}).add(SceneEnded{name}).add(SceneEnded{name});
  }
  const Snapshot snapshot = story.frames(1, 10).snapshot();
  EXPECT_EQ(snapshot.frames.scenes.size(), 256);
  EXPECT_LT(snapshot.frames.scenes[0].name.size(), 90);
  EXPECT_EQ(snapshot.warnings.size(), 9);
}

}  // namespace
}  // namespace rsvp::test
