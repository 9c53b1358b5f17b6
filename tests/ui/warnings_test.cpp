#include <gmock/gmock.h>

#include "drawn_viewer.h"
#include "model/warn.h"
#include "ui/terminal/terminal_screen.h"

namespace rsvp::ui {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Dismissing : public DrawnViewer {
 protected:
  Dismissing() {
    story.samples(50, "main;draw@3").samples(50, "main;?0x10");
    story.add(warning("scene_not_started", "menu")).add(warning("waits_polled", "perf is refused"));
    source_warning = "draw.cpp is newer than game";
    open();
  }

  // As a user sees it, after the key has acted on the frame before.
  std::string after(Key key) {
    draw(1280, 800);
    send(KeyEvent{key});
    run_tasks();
    return draw(1280, 800);
  }
};

TEST_F(Dismissing, HidesWhatIsOnTheScreenUntilItIsBroughtBack) {
  const auto has_both = AllOf(HasSubstr("unnamed code"), HasSubstr("without a start"));
  EXPECT_THAT(draw(900, 600), AllOf(has_both, HasSubstr("[Ctrl+X] hide"), Not(HasSubstr("[Ctrl+R]"))));
  EXPECT_THAT(after(controlled('X')), Not(testing::ContainsRegex("unnamed code|without a start|Ctrl.X")));
  expect_at_every_size(HasSubstr("[Ctrl+R]"));
  EXPECT_THAT(after(controlled('R')), AllOf(has_both, Not(HasSubstr("[Ctrl+R]"))));
}

TEST_F(Dismissing, LastsWhileTheFiguresChangeAndSparesOtherWarnings) {
  after(controlled('X'));
  story.samples(30, "main;draw@3").add(warning("scene_not_started", "credits"));
  tick(3);
  EXPECT_THAT(draw(1280, 800),
              AllOf(Not(HasSubstr("unnamed code")), Not(HasSubstr("menu")), HasSubstr("credits")));
  EXPECT_THAT(after(letter('W')), HasSubstr("waits are polled"));
}

TEST_F(Dismissing, WorksInTheSourceAndTheFlameGraphAndByAClick) {
  EXPECT_THAT(after(letter('T')), HasSubstr("is newer than"));
  EXPECT_THAT(after(controlled('X')), Not(HasSubstr("is newer than")));
  after(controlled('R'));
  EXPECT_THAT(after(letter('Y')), HasSubstr("unnamed code"));
  click(place_of("[Ctrl+X]"));
  EXPECT_THAT(draw(1280, 800), Not(HasSubstr("unnamed code")));
}

TEST_F(Dismissing, WorksInATerminal) {
  TerminalScreen terminal;
  const auto press_in_terminal = [&](Key key) {
    terminal.draw(view(), 100, 40);
    presenter->perform(*terminal.handle(KeyEvent{key}));
  };
  press_in_terminal(controlled('X'));
  EXPECT_THAT(draw(1280, 800), Not(HasSubstr("unnamed code")));
  press_in_terminal(controlled('R'));
  EXPECT_THAT(draw(1280, 800), HasSubstr("unnamed code"));
}

using PlainWords = DrawnViewer;

TEST_F(PlainWords, CountOneSampleInTheSingular) {
  story.samples(1, "main;draw").add(SamplesLost{1});
  ViewServices recorded = services();
  recorded.is_recording = true;
  open(recorded, {});
  EXPECT_THAT(draw(1920, 1080), AllOf(HasSubstr("1 sample in view"), HasSubstr("1 own sample"),
                                      HasSubstr("1 sample lost"), Not(HasSubstr("1 samples"))));
}

TEST_F(PlainWords, SayWhatARuleInTheListAddsUp) {
  story.samples(95, "main;draw").samples(5, "main;load");
  open();
  EXPECT_THAT(draw(900, 600), HasSubstr("the rows above total 95%"));
}

TEST_F(PlainWords, CallMemoryModePageFaults) {
  story.add(StackCounted{story.thread("main"), 40, story.stack("main;fill")});
  open({.mode = Mode::Memory});
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("page faults"), Not(HasSubstr("memory"))));
  type("y");
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("page faults"), Not(HasSubstr("memory"))));
}

TEST_F(PlainWords, TellThreadsOfOneNameApart) {
  story.samples(5, "main;draw");
  story.new_thread("worker", false);
  story.new_thread("worker", false);
  open();
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("4243"), HasSubstr("4244"), Not(HasSubstr("4242"))));
  type("6");
  EXPECT_THAT(draw(600, 600), AllOf(HasSubstr("4243"), HasSubstr("4244")));
}

}  // namespace
}  // namespace rsvp::ui
