#include "drawn_viewer.h"

namespace rsvp::ui {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Commands : public DrawnViewer {
 protected:
  Commands() {
    story.samples(10, "main;work;libc.so!memcpy");
    open();
  }

  void search(std::string_view words) {
    send(KeyEvent{controlled('P')});
    key_in(words);
  }
};

TEST_F(Commands, EachIsFoundByItsTitleAndShowsItsKey) {
  for (const Binding& binding : bindings()) {
    if (binding.command == Command::ListCommands) continue;
    search(binding.title);
    EXPECT_THAT(draw(900, 600), HasSubstr(key_text(binding.key) + " ")) << binding.title;
    send(KeyEvent{{KeyCode::Escape}});
  }
  EXPECT_EQ(view().state.page, Page::Overview) << "no letter was taken for a key";
  EXPECT_FALSE(view().state.wants_to_quit);
}

TEST_F(Commands, EnterOrAClickRunsOne) {
  search("MY code");
  send(KeyEvent{{KeyCode::Enter}});
  EXPECT_THAT(rows(), testing::ElementsAre("work"));
  EXPECT_THAT(draw(1280, 800), AllOf(HasSubstr("only my code"), Not(HasSubstr("COMMANDS"))));

  search("timeline");
  draw(1280, 800);
  click(place_of("; again: taller"));
  EXPECT_EQ(view().state.page, Page::Timeline);

  search("larger");
  send(KeyEvent{{KeyCode::Enter}});
  EXPECT_GT(screen.metrics().cell, Metrics::kNormalCell);
}

TEST_F(Commands, WithoutAMatchEnterDoesNothing) {
  search("qqq");
  send(KeyEvent{{KeyCode::Enter}});
  EXPECT_THAT(draw(900, 600), HasSubstr("No command matches."));
}

}  // namespace
}  // namespace rsvp::ui
