#include "drawn_viewer.h"
#include "ui/flame/flame_view.h"

namespace rsvp::ui {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Flames : public DrawnViewer {
 protected:
  void play() {
    story.samples(50, "main;update;physics;solve@7")
        .samples(10, "main;update")
        .samples(30, "main;draw;libc.so!memcpy");
    story.samples(10, "main;update;audio;libc.so!memcpy");
  }

  void open_flames() {
    play();
    open();
    type("y");
  }

  const FlameView& flame() const { return *view().flame; }

  // Each frame as its name and its width in percent.
  std::vector<std::string> row(std::size_t index) const {
    std::vector<std::string> frames;
    for (const FlameFrame& frame : flame().layout.rows.at(index))
      frames.push_back(fmt::format("{} {:.0f}", name(frame.function), frame.width * 100));
    return frames;
  }

  std::string path() const {
    std::string text;
    for (const FunctionId function : flame().selected) text += (text.empty() ? "" : ";") + name(function);
    return text;
  }
};

TEST_F(Flames, GoTopDownOrBottomUpInTheOrderOfNames) {
  open_flames();
  EXPECT_THAT(row(2), ElementsAre("draw 30", "update 70"));
  EXPECT_THAT(row(3), ElementsAre("memcpy 30", "audio 10", "physics 50"));
  EXPECT_DOUBLE_EQ(flame().layout.rows[3][2].left, 0.4);
  EXPECT_EQ(flame().layout.rows[2][1].ends.samples, 10);
  expect_at_every_size(AllOf(HasSubstr("top-down"), HasSubstr("update"), Not(HasSubstr("FUNCTIONS"))));
  type("m");
  EXPECT_THAT(row(1), ElementsAre("memcpy 40", "solve 50", "update 10"));
  EXPECT_THAT(row(2), ElementsAre("audio 10", "draw 30", "physics 50", "main 10"));
  expect_at_every_size(HasSubstr("bottom-up"));
  press(KeyCode::Escape);
  EXPECT_EQ(view().flame, nullptr);
  EXPECT_FALSE(view().state.wants_to_quit);
}

TEST_F(Flames, EscUndoesEachZoomBeforeItClosesTheGraph) {
  open_flames();
  for (int i = 0; i < 2; ++i) {
    type("j");
    press(KeyCode::Enter);
  }
  for (const std::size_t zoom : {1, 0}) {
    press(KeyCode::Escape);
    ASSERT_NE(view().flame, nullptr);
    EXPECT_EQ(view().state.flame.zoom.size(), zoom);
  }
  press(KeyCode::Escape);
  EXPECT_EQ(view().flame, nullptr);
}

TEST_F(Flames, KeysMoveTheSelectionAndTheSourceFollows) {
  open_flames();
  type("jjj");
  EXPECT_EQ(path(), "main;update;physics");
  EXPECT_EQ(selected(), "physics");
  press(KeyCode::Left);
  EXPECT_EQ(path(), "main;update;audio");
  type("kkjj");
  EXPECT_EQ(path(), "main;update;audio") << "down again the way it came up";
  press(KeyCode::Left);
  press(KeyCode::Left);
  type("j");
  EXPECT_EQ(path(), "main;draw;memcpy");
  EXPECT_FALSE(view().state.timeline.range);
  press(KeyCode::Home);
  type("jj");
  press(KeyCode::Right);
  press(KeyCode::End);
  EXPECT_EQ(path(), "main;update;physics;solve");
  expect_at_every_size(HasSubstr("total 50 samples (50.0%)"));
  press(binding_of(Command::CopyStack).key);
  EXPECT_EQ(view().clipping->text, "solve(int)\nphysics(int)\nupdate(int)\nmain(int)\n");

  type("t");
  run_tasks();
  EXPECT_THAT(draw(1280, 800), AllOf(HasSubstr("code 7;"), Not(HasSubstr("FLAMES"))));
  type("y");
  EXPECT_EQ(path(), "main;update;physics;solve");
}

TEST_F(Flames, ZoomAndSelectionHoldWhileDataFlows) {
  open_flames();
  type("jj");
  press(KeyCode::Enter);
  type("j");
  EXPECT_THAT(row(3), ElementsAre("audio 14", "physics 71"));
  story.samples(500, "main;update;audio").samples(130, "main;update;ai").samples(900, "boot;load");
  tick(3);
  EXPECT_THAT(row(3), ElementsAre("ai 19", "audio 73", "physics 7"));
  EXPECT_EQ(path(), "main;update;physics");

  story.samples(kDefaultRollingSamples, "boot;load");
  tick(3);
  EXPECT_THAT(draw(900, 600), HasSubstr("no samples here now"));
  play();
  tick(3);
  EXPECT_EQ(flame().layout.selected.total.samples, 50);
  EXPECT_THAT(row(2), ElementsAre("update 100"));
  press(KeyCode::Backspace);
  EXPECT_THAT(row(1), ElementsAre("boot 99", "main 1"));
}

TEST_F(Flames, TheMouseZoomsAndReads) {
  open_flames();
  draw(1920, 1080);
  const Box draw_frame = place_of("draw");
  send(MouseEvent{MouseEvent::Kind::Move, draw_frame.x, draw_frame.middle()});
  EXPECT_THAT(draw(1920, 1080), HasSubstr("total 30 samples (30.0%)"));
  click(draw_frame);
  EXPECT_THAT(row(3), ElementsAre("memcpy 100"));
  EXPECT_EQ(selected(), "draw");
  click(draw_frame, MouseEvent::Kind::RightPress);
  EXPECT_EQ(row(3).size(), 3);
}

TEST_F(Flames, AMergeKeepsTheZoom) {
  open_flames();
  type("jjj");
  press(KeyCode::Enter);
  type("g");
  EXPECT_THAT(row(3), ElementsAre("audio 14", "solve 71"));
  type("jg");
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("update ⊕"), Not(HasSubstr("main ⊕"))));
}

TEST_F(Flames, ASearchMarksFramesAndCountsEachSampleOnce) {
  story.samples(100, "main;libc.so!qsort;libc.so!memcpy");
  open_flames();
  key_in("/libc");
  EXPECT_EQ(flame().matched->samples, 140);
  EXPECT_TRUE(flame().layout.rows[3][0].is_match);
  EXPECT_FALSE(flame().layout.rows[2][0].is_match);
  EXPECT_THAT(draw(900, 600), HasSubstr("matches cover 70.0%"));
}

TEST_F(Flames, ASearchSelectsTheWidestMatchAndAKeyTheNext) {
  open_flames();
  key_in("/d");
  send(KeyEvent{{KeyCode::Enter}});
  EXPECT_EQ(path(), "main;update");
  press(KeyCode::Enter);
  press(controlled('N'));
  EXPECT_EQ(path(), "main;draw");
  EXPECT_THAT(row(2), ElementsAre("draw 30", "update 70")) << "it lay outside the zoom";
  press(binding_of(Command::PreviousMatch).key);
  press(KeyCode::Enter);
  key_in("/draw");
  send(KeyEvent{{KeyCode::Enter}});
  press(KeyCode::Escape);
  EXPECT_EQ(path(), "main;update") << "a search leaves a zoom alone";
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("FLAMES"), Not(HasSubstr("SEARCH"))));
}

TEST_F(Flames, CopyingAndMergingActOnTheSelectedFrameAlone) {
  open_flames();
  press(controlled('C'));
  type("g");
  EXPECT_EQ(view().clipping, nullptr);
  EXPECT_THAT(view().state.query.merged, ElementsAre());
  type("mj");
  press(KeyCode::Left);
  press(binding_of(Command::CopyStack).key);
  EXPECT_EQ(view().clipping->text, "memcpy(int)\ndraw(int)\nmain(int)\n");
  type("j");
  press(KeyCode::Left);
  press(controlled('C'));
  EXPECT_EQ(view().clipping->text, "audio(int)");
}

TEST_F(Flames, TheFrameOfTheListsSelectionStaysWhenAnotherGrowsWider) {
  play();
  open();
  type("jy");
  story.samples(100, "main;update;audio;libc.so!memcpy");
  tick(3);
  EXPECT_EQ(path(), "main;draw;memcpy");
}

TEST_F(Flames, ARestingPointerGivesWayToTheKeys) {
  open_flames();
  draw(1920, 1080);
  const Box frame = place_of("draw");
  send(MouseEvent{MouseEvent::Kind::Move, frame.x, frame.middle()});
  type("jj");
  EXPECT_THAT(draw(1920, 1080), HasSubstr("total 70 samples (70.0%)"));
  send(MouseEvent{MouseEvent::Kind::Move, frame.x + 1, frame.middle()});
  EXPECT_THAT(draw(1920, 1080), HasSubstr("total 30 samples (30.0%)"));
}

TEST_F(Flames, ABaselineShowsChangesInBothDirectionsAndGreysNoise) {
  story.samples(500, "main;a;leaf").samples(300, "main;b;leaf").samples(200, "main;c");
  open();
  type("br");
  story.samples(200, "main;a;leaf").samples(598, "main;b;leaf").samples(202, "main;c");
  tick(3);
  type("y");
  for (int flips = 0; flips < 2; ++flips, type("m")) {
    EXPECT_THAT(draw(1920, 1080),
                AllOf(HasSubstr("-300 ms a"), HasSubstr("+298 ms b"), HasSubstr("20.2% c")));
  }
}

TEST_F(Flames, FollowTheModeAndTheRange) {
  story.samples(1000, "main;early").add(StackCounted{story.thread("main"), 7, story.stack("main;grow")});
  story.samples(1200, "main;late");
  open();
  type("y");
  press(Key{KeyCode::Left, false, true});
  EXPECT_THAT(row(2), ElementsAre("early 100"));
  press(Key{KeyCode::Right, true, false});
  type("W");
  EXPECT_THAT(row(2), ElementsAre("grow 100"));
}

TEST_F(Flames, TenThousandFunctionsAndDeepStacksCostOnlyWhatIsInSight) {
  std::string deep = "main";
  for (int depth = 1; depth < 2000; ++depth) {
    deep += depth % 2 == 0 ? ";even" : ";odd";
    if (depth % 100 == 99) story.samples(200, deep);
  }
  for (int i = 0; i < 10'000; ++i) story.samples(1, fmt::format("main;group{};leaf{}", i % 10, i));
  open({.newest = 64'000});
  type("y");
  for (int flips = 0; flips < 2; ++flips, type("m")) {
    press(KeyCode::Home);
    draw(1920, 1080);
    EXPECT_THAT(draw(1920, 1080), HasSubstr("narrow"));
    EXPECT_LT(shapes.size(), 1000);
    EXPECT_LT(flame().layout.steps, 200'000);
    press(KeyCode::End);
    EXPECT_THAT(draw(1920, 1080), HasSubstr("depth 2,000 of 2,000"));
    EXPECT_LT(shapes.size(), 1000);
    const auto filled =
        std::ranges::count_if(flame().layout.rows, [](const auto& frames) { return !frames.empty(); });
    EXPECT_LE(filled, flame().rows);
  }
}

TEST(FlameLayout, StopsAndSaysSoWhereBottomUpWouldTakeTooLong) {
  test::Story story;
  const FunctionId function = story.function("recurse");
  CallTreeBuilder builder;
  NodeId node = CallTree::kRoot;
  for (int depth = 0; depth < 20'000; ++depth)
    builder.add_self(node = builder.child(node, function), {1, Duration(1)});
  const FlameLayout layout =
      lay_out_flames(story.snapshot(), std::move(builder).finish(),
                     {.bottom_up = true, .first_row = 19'000, .rows = 30, .most_steps = 100'000});
  EXPECT_TRUE(layout.is_cut);
  EXPECT_LE(layout.steps, 120'000);
}

}  // namespace
}  // namespace rsvp::ui
