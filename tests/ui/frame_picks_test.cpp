#include "game_viewer.h"
#include "ui/timeline/time_axis.h"

namespace rsvp::ui {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class FramePicks : public GameViewer {
 protected:
  FramePicks() { play(); }

  std::vector<std::string> hitches() const {
    std::vector<std::string> times;
    for (const EpisodeRow& row : view().page->rows)
      times.push_back(fmt::format("{:g}", to_milliseconds(row.at)));
    return times;
  }

  int frame_graph_height(int width, int height) {
    screen.resize(width, height);
    const Canvas canvas = screen.draw(view(), 10);
    const auto area =
        std::ranges::find_if(canvas.areas(), [](const Area& each) { return is_frame_graph(each.spot); });
    return area == canvas.areas().end() ? 0 : area->box.height;
  }

  static bool is_frame_graph(const Spot& spot) {
    return spot.part == Part::Timeline && spot.kind == static_cast<int>(AxisSpot::Frames);
  }
};

TEST_F(FramePicks, AnyFrameCanBePickedAndHasAProfileAndAPath) {
  open();
  type(",");
  EXPECT_EQ(pick(), "6596-6612");
  type(".");
  EXPECT_EQ(view().notice->text, "that is the latest frame");
  type("n.");
  EXPECT_EQ(pick(), "5012-5028");
  EXPECT_THAT(rows(), ElementsAre("fill", "step"));
  EXPECT_THAT(draw(1280, 800), HasSubstr("ONLY the frame at 5.012 s  16 ms, as usual: 8 ms blocked in pace"));
  EXPECT_EQ(view().page->path->episode->path.size(), 2);
  frames(100);
  tick(3);
  EXPECT_EQ(view().profile->profile.total.samples, 8);
  type(",");
  EXPECT_THAT(draw(1280, 800), HasSubstr("ONLY the hitch at 5.0 s"));
  type(",");
  EXPECT_EQ(pick(), "4940-4956");
}

TEST_F(FramePicks, AClickOnOrNearARedBarPicksThatHitchAndElsewherePlacesTheCursor) {
  open();
  draw(1280, 800);
  click_at(point_at(3.42, is_frame_graph));
  EXPECT_EQ(pick(), "3256-3356");
  EXPECT_THAT(rows(), ElementsAre("compress"));
  click_at(point_at(2.4, is_frame_graph));
  EXPECT_EQ(pick() + " " + text_of(view().state.timeline.range), "none 2000-2500");
  type("8");
  draw(1280, 800);
  click_at(point_at(2.408, is_frame_graph));
  EXPECT_EQ(pick(), "2408-2424") << "in the timeline, any frame";
}

TEST_F(FramePicks, HitchesSortByLengthAndACauseCanBeHidden) {
  open();
  type("2");
  EXPECT_THAT(hitches(), ElementsAre("4956", "3256", "1600"));
  press(KeyCode::Delete);
  EXPECT_THAT(hitches(), ElementsAre("3256"));
  EXPECT_EQ(pick(), "3256-3356");
  type("h");
  EXPECT_THAT(rows(), ElementsAre("compress"));
  expect_at_every_size(
      AllOf(HasSubstr("2 hidden"), HasSubstr("hitches from decode are hidden"), Not(HasSubstr("waited"))));
  give(Command::ShowHidden);
  type("O");
  EXPECT_THAT(hitches(), ElementsAre("3256", "4956", "1600"));
  EXPECT_THAT(rows(), testing::Contains("decode"));
}

TEST_F(FramePicks, TheListShowsMillisecondsPerFrame) {
  open();
  type("9");
  expect_at_every_size(testing::ContainsRegex("0\\.25 ms +100 ms +[0-9.]+% +(game )?compress"));
  EXPECT_THAT(draw(1280, 800), HasSubstr("per frame, over 402 frames"));
}

TEST_F(FramePicks, ANewBudgetOrQuittingStopsTheReadingOfARecording) {
  std::vector<bool> stopped;
  ViewServices recording = services();
  recording.is_recording = true;
  recording.set_frame_budget = [&](std::optional<Duration> /*budget*/, const std::stop_token& stop) {
    stopped.push_back(stop.stop_requested());
  };
  open(recording, {});
  press(KeyCode::F8);
  press(KeyCode::F8);
  tick(100);
  EXPECT_EQ(view().notice->text, "reading the recording again, for a budget of 13.3 ms (75 fps)");
  run_tasks();
  press(KeyCode::F8);
  presenter->stop_reading();
  run_tasks();
  EXPECT_THAT(stopped, ElementsAre(true, false, true));
}

TEST_F(FramePicks, TheBudgetStepsFromThePaceAndJudgesLaterFrames) {
  ViewServices live = services();
  live.set_frame_budget = [&](std::optional<Duration> budget, const std::stop_token& /*stop*/) {
    story.set_frame_target(budget);
  };
  open(live, {});
  for (int i = 0; i < 5; ++i) press(KeyCode::F8);
  run_tasks();
  EXPECT_EQ(view().notice->text, "frames from now on are judged by a budget of 8.3 ms (120 fps)");
  const std::uint64_t dropped = view().frames->run.dropped;
  frames(30);
  tick(3);
  EXPECT_EQ(view().frames->run.dropped, dropped + 30);
  press(KeyCode::F9);
  run_tasks();
  frames(30);
  tick(3);
  EXPECT_EQ(view().frames->run.dropped, dropped + 30);
}

TEST_F(FramePicks, TheFrameGraphGetsTheRoomOfGraphsThatAreFlat) {
  Resources counters{.resident_bytes = 100 << 20, .io = IoCounters{}};
  const auto count = [&] {
    for (int i = 0; i < 3; ++i) story.wait(100ms).add(ResourcesRead{counters});
  };
  count();
  open();
  const int beside_flat_ones = frame_graph_height(900, 600);
  counters.io->disk_written_bytes = 1 << 20;
  count();
  tick(1);
  EXPECT_GE(frame_graph_height(900, 600), 80);
  EXPECT_GE(beside_flat_ones, frame_graph_height(900, 600) + 36);
}

}  // namespace
}  // namespace rsvp::ui
