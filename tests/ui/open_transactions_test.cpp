#include "drawn_viewer.h"

namespace rsvp::ui {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using StuckCall = DrawnViewer;

TEST_F(StuckCall, IsOnEveryPageAndGrowsOlderWhilePicked) {
  const auto pass = [&](Duration time) {
    story.wait(time).add(CaughtUp{});
    tick(10);
  };
  story.switches("main", Activity::Running).samples(5, "main;start");
  story.add(TransactionBegan{TransactionSource::Markers, {1}, story.thread("main"), "query"});
  story.blocks("main", WaitKind::Lock, "main;lock_row;libc.so!futex");
  open();
  pass(2s);
  expect_at_every_size(AllOf(HasSubstr("query has been open for 2.0 s"), HasSubstr("lock_row > futex")));
  type("3");
  pass(1s);
  EXPECT_TRUE(view().page->rows.front().is_open);
  expect_at_every_size(
      AllOf(HasSubstr("ONLY query, open for 3.0 s"), HasSubstr("Now in futex < lock_row < main")));

  story.wakes("main").add(TransactionEnded{TransactionSource::Markers, {1}, story.thread("main")});
  pass(1s);
  EXPECT_THAT(draw(1920, 1080), AllOf(HasSubstr("no longer open"), Not(HasSubstr("Now in"))));
  press(KeyCode::Escape);
  EXPECT_THAT(draw(1920, 1080), Not(HasSubstr("open for")));
}

}  // namespace
}  // namespace rsvp::ui
