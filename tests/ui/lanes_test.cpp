#include "game_viewer.h"
#include "support/run_story.h"
#include "ui/lanes/lane_shapes.h"
#include "ui/terminal/terminal_screen.h"

namespace rsvp::ui {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Lanes : public GameViewer {
 protected:
  void open_timeline(std::string_view keys = "") {
    open();
    type(keys);
    give(Command::ShowTimeline);
    draw(1280, 800);
  }

  std::vector<std::string> lanes() const {
    std::vector<std::string> names;
    for (const LaneView& lane : view().lanes->lanes) names.push_back(lane.name);
    return names;
  }

  // Such as "main draw 3-8", in milliseconds.
  std::string slice() const {
    const std::optional<LaneSlice>& selected = view().state.lanes.slice;
    if (!selected) return "none";
    const std::string what = selected->path.empty()  ? "states"
                             : selected->path.back() ? name(selected->path.back())
                                                     : "waiting";
    return view().lanes->find(selected->thread)->name + " " + what + " " + text_of(selected->time);
  }

  // Of the row that shows that depth of the thread's stacks.
  MouseEvent in_lane(const std::string& thread, int depth, double seconds) {
    const LaneView& lane = *view().lanes->find(story.thread(thread));
    const int row = std::min(depth - static_cast<int>(lane.first_depth), lane.rows - 1);
    return point_at(seconds, [&](const Spot& spot) {
      return spot.part == Part::Lanes && spot.kind == static_cast<int>(LaneSpot::States) + 1 + row &&
             spot.extent == lane.thread.value;
    });
  }

  std::ptrdiff_t fills_in(Colour colour) const {
    return std::ranges::count_if(shapes, [&](const Shape& shape) {
      const auto* fill = std::get_if<FillShape>(&shape);
      return fill != nullptr && fill->colour.rgb == colour.rgb && fill->colour.alpha == colour.alpha;
    });
  }
};

TEST_F(Lanes, KeysLeadFromAHitchToItsWakerAndToTheLineAndBack) {
  play();
  open_timeline("n");
  EXPECT_EQ(text_of(view().timeline->axis), "4949-5019");
  expect_at_every_size(AllOf(HasSubstr("56.0 ms · 3 dropped"), HasSubstr("fetch"), HasSubstr("decode")));

  press(KeyCode::Enter);
  EXPECT_EQ(slice(), "loader states 4959-5007");
  EXPECT_THAT(rows(), ElementsAre("decode"));
  type("t");
  run_tasks();
  screen = Screen();
  EXPECT_THAT(draw(1280, 800),
              AllOf(HasSubstr("main waited 48.0 ms (lock or condition) in sem_wait < fetch < main"),
                    HasSubstr("loader woke it"), HasSubstr("a sample in decode < serve"),
                    HasSubstr("ONLY loader from 4.959 s to 5.007 s"), HasSubstr("code 42;")));
  press(KeyCode::Enter);
  EXPECT_THAT(slice(), testing::StartsWith("main states"));

  std::vector<std::string> way_back;
  for (int i = 0; i < 4; ++i) {
    press(KeyCode::Escape);
    way_back.push_back(slice().substr(0, 4) + " " + pick());
  }
  EXPECT_THAT(way_back, ElementsAre("main 4956-5012", "load 4956-5012", "none 4956-5012", "none none"));
  press(KeyCode::Escape);
  EXPECT_EQ(view().state.page, Page::Overview);
  EXPECT_TRUE(view().state.timeline.is_default());
}

TEST_F(Lanes, ArrowsWalkTheSlicesAndTheProfileFollows) {
  play();
  open_timeline("n");
  for (int i = 0; i < 5 && !slice().starts_with("main fetch"); ++i) press(KeyCode::Down);
  EXPECT_EQ(slice(), "main fetch 4959-5007");
  EXPECT_EQ(view().profile->profile.total.time(), 48ms);
  EXPECT_EQ(selected(), "fetch");
  press(KeyCode::Right);
  EXPECT_EQ(slice(), "main draw 5007-5012.5");
  EXPECT_EQ(view().profile->profile.total.samples, 5);
  press(KeyCode::Left);
  press(KeyCode::Down);
  press(KeyCode::Down);
  EXPECT_EQ(slice(), "main waiting 4959-5007");
  EXPECT_EQ(selected(), "fetch") << "the source shows the blocking call";
  EXPECT_THAT(draw(1280, 800), HasSubstr("[Enter] go there"));
  press(KeyCode::Down);
  press(KeyCode::Down);
  EXPECT_THAT(slice(), testing::StartsWith("loader "));
}

TEST_F(Lanes, AWaitThatNoThreadEndedSaysWhatDid) {
  play();
  open_timeline(",");
  press(KeyCode::Enter);
  EXPECT_EQ(view().notice->text, "that wait was ended by a timer");
  EXPECT_EQ(slice(), "none");
}

TEST_F(Lanes, AWaitWithoutAStackSaysSo) {
  frames(10);
  story.switches("main", Activity::Waiting).wait(100ms).wakes("main");
  frames(10);
  open_timeline("0");
  EXPECT_THAT(draw(1280, 800), HasSubstr("waiting, no stack"));
}

TEST_F(Lanes, TheMouseSelectsPansAndZooms) {
  using Kind = MouseEvent::Kind;
  play();
  open_timeline();
  send(in_lane("main", 1, 3.3));
  EXPECT_THAT(draw(1280, 800), HasSubstr("autosave in game"));
  click_at(in_lane("main", 1, 3.3));
  EXPECT_EQ(slice(), "main autosave 3256-3356.5");
  EXPECT_THAT(rows(), ElementsAre("compress", "-", "autosave"));
  send_as(Kind::SecondPress, in_lane("main", 1, 3.3));
  EXPECT_NEAR(to_milliseconds(view().timeline->axis.length()), 125, 1);

  const TimeRange before = view().timeline->axis;
  const MouseEvent to = in_lane("main", 1, 3.32);
  send_as(Kind::Press, in_lane("main", 1, 3.3));
  send(to);
  send_as(Kind::Release, to);
  EXPECT_NEAR(to_milliseconds(before.after - view().timeline->axis.after), 20, 0.3);
  EXPECT_EQ(slice(), "main autosave 3256-3356.5") << "a drag is no click";

  const auto on_ruler = [](const Spot& spot) {
    return spot.part == Part::Timeline && spot.kind == static_cast<int>(AxisSpot::Ruler);
  };
  const MouseEvent end = point_at(3.29, on_ruler);
  send_as(Kind::Press, point_at(3.27, on_ruler));
  send(end);
  send_as(Kind::Release, end);
  EXPECT_EQ(slice(), "none");
  EXPECT_EQ(text_of(view().timeline->range), "3269-3291") << "both ends go to whole milliseconds";
  EXPECT_EQ(view().timeline->axis.length(), 27500us);
  EXPECT_EQ(view().profile->profile.total.samples, 22);

  MouseEvent wheel = in_lane("main", 1, 3.275);
  wheel.notches = -40;
  send_as(Kind::Wheel, wheel);
  EXPECT_EQ(view().timeline->axis.length(), 100us);
  EXPECT_NEAR(to_seconds(view().timeline->axis.after - view().snapshot->start), 3.275, 0.0002);
  EXPECT_THAT(draw(1280, 800), AllOf(HasSubstr("compress"), testing::ContainsRegex("3\\.27[45][0-9]{2} s")));
}

TEST_F(Lanes, EveryZoomIsLaidOutAndAFunctionKeepsItsColour) {
  play();
  open_timeline("nn");
  const Colour colour = call_colour(*view().snapshot, story.function("autosave"));
  for (int i = 0; i < 20; ++i) give(Command::ZoomOut);
  EXPECT_GE(view().timeline->axis.length(), 6612ms);
  int zooms = 0;
  for (; view().timeline->axis.length() > 100us; ++zooms) {
    draw(zooms % 2 == 0 ? 900 : 1920, zooms % 2 == 0 ? 600 : 1080);
    const bool is_only_caller = view().lanes->lanes[0].first_depth > 1;
    EXPECT_TRUE(is_only_caller || fills_in(colour) > 0 || view().timeline->axis.length() < 2ms)
        << text_of(view().timeline->axis);
    give(Command::ZoomIn);
  }
  EXPECT_GT(zooms, 10);
  give(Command::FitSelection);
  EXPECT_EQ(text_of(view().timeline->axis), "3243.5-3368.5");
}

TEST_F(Lanes, TheShapesFollowThePixelsAndNotTheEvents) {
  frames(600);
  save(100);
  open_timeline();
  const std::size_t few = shapes.size();
  frames(12'000);
  tick(3);
  for (int i = 0; i < 5; ++i) give(Command::ZoomOut);
  draw(1280, 800);
  ASSERT_GT(view().timeline->axis.length(), 200s);
  EXPECT_LT(shapes.size(), 2 * few);
  EXPECT_GT(fills_in(call_colour(*view().snapshot, story.function("autosave"))), 0)
      << "a third of a pixel still shows";
}

TEST_F(Lanes, BusyThreadsComeFirstAndLanesFoldPinAndHide) {
  play();
  open_timeline();
  EXPECT_THAT(lanes(), ElementsAre("main", "loader", "audio"));
  give(Command::FoldLane);
  EXPECT_EQ(view().lanes->lanes[0].rows, 4);
  give(Command::FoldLane);
  EXPECT_EQ(view().lanes->lanes[0].rows, 0);
  press(KeyCode::End);
  give(Command::PinLane);
  EXPECT_THAT(lanes(), ElementsAre("audio", "main", "loader"));
  press(KeyCode::PageDown);
  press(KeyCode::Delete);
  EXPECT_THAT(lanes(), ElementsAre("audio", "loader"));
  EXPECT_THAT(rows(), ElementsAre("decode"));
  give(Command::ShowHidden);
  EXPECT_THAT(lanes(), ElementsAre("audio", "main", "loader"));
}

TEST_F(Lanes, TheSearchIsMarkedAndThePathIsDrawn) {
  play();
  open_timeline();
  EXPECT_EQ(fills_in(theme::kFlameMatch), 0);
  key_in("/decode");
  EXPECT_TRUE(view().lanes->find(story.thread("main"))->marks.empty());
  EXPECT_EQ(view().lanes->find(story.thread("loader"))->marks.size(), 2);
  draw(1280, 800);
  EXPECT_GE(fills_in(theme::kFlameMatch), 2);

  send(KeyEvent{{KeyCode::Escape}});
  draw(1280, 800);
  const std::ptrdiff_t without_path = fills_in(theme::kBright);
  type("n");
  draw(1280, 800);
  EXPECT_GE(fills_in(theme::kBright), without_path + 5) << "three steps and two links";
}

TEST_F(Lanes, MarksKeepUpWithAShortLiveAxis) {
  frames(100);
  open_timeline();
  for (int i = 0; i < 4; ++i) give(Command::ZoomIn);
  key_in("/fill");
  for (int i = 0; i < 3; ++i) {
    frames(12);
    tick(1);
    const std::vector<TimeRange>& marks = view().lanes->find(story.thread("main"))->marks;
    EXPECT_EQ(std::ranges::count_if(marks,
                                    [&](const TimeRange& mark) { return view().timeline->axis.holds(mark); }),
              6);
  }
}

TEST_F(Lanes, ItFollowsALiveTargetUntilSomethingIsSelectedOrItIsFrozen) {
  frames(100);
  open_timeline();
  for (int i = 0; i < 4; ++i) give(Command::ZoomIn);
  frames(100);
  story.samples(50, "main;late");
  tick(1);
  EXPECT_EQ(text_of(view().timeline->axis), "3100-3200") << "states are known only that far";
  type("f");
  frames(100);
  tick(5);
  EXPECT_EQ(text_of(view().timeline->axis), "3100-3200");
  type("fj");
  const TimeRange held = view().timeline->axis;
  frames(100);
  tick(3);
  EXPECT_EQ(view().timeline->axis, held);
}

TEST_F(Lanes, ScenesAndTransactionsShareTheAxisAndCanBePicked) {
  story.add(SceneBegan{"level one"});
  for (std::uint64_t i = 0; i < 60; ++i) {
    story.add(
        TransactionBegan{.key = {i}, .thread = story.thread("main"), .name = i == 30 ? "a <b> %s" : "tick"});
    frames(i == 30 ? 30 : i == 1 ? 1 : 2);
    story.add(TransactionEnded{.key = {i}, .thread = story.thread("main")});
  }
  story.add(CaughtUp{});
  open_timeline();
  EXPECT_THAT(draw(1280, 800), AllOf(HasSubstr("level one"), HasSubstr("a <b> %s")));
  const Canvas canvas = screen.draw(view(), 10);
  for (const Area& area : canvas.areas()) {
    if (area.spot.kind == static_cast<int>(LaneSpot::Transaction) &&
        area.spot.extent - area.spot.id == Duration(16ms).count())
      click(area.box);
  }
  EXPECT_EQ(pick(), "32-48");
  EXPECT_THAT(draw(1280, 800), HasSubstr("ONLY tick at 0.032 s  16 ms, under the usual 32"));
  EXPECT_EQ(view().profile->profile.total.samples, 8);
}

TEST_F(Lanes, ThreadsStandUnderTheirProcessesAndManyScroll) {
  test::RunStory run("make", {.limits = {}});
  const ThreadId server = run.fork(test::RunStory::kRoot, "server");
  run.spawn(server, "helper");
  for (int i = 0; i < 100; ++i) {
    const ThreadId compiler = run.fork(test::RunStory::kRoot, "cc1", "main;parse");
    run.pass(10ms).exits(compiler);
  }
  ViewServices recording = services();
  recording.snapshot = [snapshot = run.finish()] { return snapshot; };
  recording.is_recording = true;
  open(recording, {});
  give(Command::ShowTimeline);
  EXPECT_THAT(draw(1280, 800), AllOf(HasSubstr("server (PID 1001)  2 threads"), HasSubstr("more [PgDn]")));
  const std::vector<std::string> names = lanes();
  EXPECT_THAT(std::vector(names.begin(), names.begin() + 4),
              ElementsAre("server (PID 1001)", "server", "helper", "make (PID 1000)"));
  EXPECT_EQ(view().lanes->lanes.back().rows, 0) << "a brief life leaves its room to the others";
  click(place_of("2 threads"));
  EXPECT_EQ(lanes().at(1), "make (PID 1000)");
  press(KeyCode::End);
  EXPECT_EQ(lanes().back(), "cc1 (PID 1101)");
}

TEST_F(Lanes, AnEarlyPartOfALongRecordingIsReadAgain) {
  begin_game({.samples = 2000, .switches = 1000});
  frames(100);
  load();
  frames(100);
  Snapshot first_part = story.snapshot();
  frames(2000);
  ViewServices recording = services();
  recording.is_recording = true;
  recording.read_until = [&](Timestamp until, const std::stop_token& /*stop*/) {
    EXPECT_GT(until, first_part.start + 1656ms);
    return first_part;
  };
  open(recording, {});
  type("n8");
  EXPECT_EQ(tasks.size(), 1);
  run_tasks();
  press(KeyCode::Enter);
  EXPECT_EQ(slice(), "loader states 1603-1651");
  EXPECT_THAT(rows(), ElementsAre("decode"));
  EXPECT_TRUE(tasks.empty());
}

TEST_F(Lanes, AnExcerptKnowsLaterFunctionsAndIsReadShorterIfItOverflows) {
  begin_game({.samples = 2000, .switches = 1000});
  frames(100);
  load();
  frames(6);
  const Snapshot short_part = story.snapshot();
  frames(2000);
  const Snapshot long_part = story.snapshot();
  story.samples(5, "main;seen_late").frame();
  frames(6);
  ViewServices recording = services();
  recording.is_recording = true;
  recording.read_until = [&](Timestamp until, const std::stop_token& /*stop*/) {
    return until > short_part.now ? long_part : short_part;
  };
  open(recording, {});
  type("n8");
  run_tasks();
  ASSERT_TRUE(view().excerpt);
  EXPECT_EQ(view().excerpt->snapshot->now, short_part.now);
  EXPECT_EQ(view().excerpt->snapshot->functions.size(), view().snapshot->functions.size());
}

TEST_F(Lanes, ACallWhoseEndWasNotSeenLastedAtLeastThatLong) {
  play();
  open_timeline("n");
  give(Command::FoldLane);
  press(KeyCode::Down);
  EXPECT_THAT(draw(1280, 800), HasSubstr("on the stack for at least 6.6 s")) << slice();
  press(KeyCode::Down);
  EXPECT_THAT(draw(1280, 800), HasSubstr("on the stack for about 48.0 ms")) << slice();
}

TEST_F(Lanes, NothingOverlapsInSmallWindowsOrFailsOnAnEmptyRun) {
  for (const bool is_empty : {false, true}) {
    if (is_empty) story = test::Story();
    if (!is_empty) play();
    open();
    give(Command::ShowTimeline);
    for (const Binding& binding : bindings()) {
      if (binding.group != "Timeline" && binding.group != "Move" && binding.group != "Frames") continue;
      if (binding.command == Command::TightenBudget || binding.command == Command::LoosenBudget ||
          binding.command == Command::DropBudget)
        continue;
      SCOPED_TRACE(binding.title);
      give(binding.command);
      for (const auto& [width, height] : {std::pair{360, 240}, {400, 900}, {1400, 300}})
        EXPECT_THAT(draw(width, height), HasSubstr("[F1]"));
    }
  }
}

TEST_F(Lanes, ATerminalShowsThemToo) {
  play();
  open();
  type("n8");
  TerminalScreen terminal;
  terminal.draw(view(), 120, 40);
  presenter->resize(terminal.viewport());
  std::u32string text;
  for (const std::vector<Cell>& row : terminal.draw(view(), 120, 40)) {
    for (const Cell& cell : row) text += cell.glyph;
  }
  for (const std::u32string_view word : {U"loader", U"fetch", U"waiting", U"56.0 ms"})
    EXPECT_NE(text.find(word), std::u32string::npos);
}

}  // namespace
}  // namespace rsvp::ui
