#include "drawn_viewer.h"
#include "support/process_tree.h"
#include "ui/processes/processes_page_view.h"
#include "ui/terminal/terminal_screen.h"
#include "ui/threads/threads_page_view.h"

namespace rsvp::ui {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class ChoosingProcesses : public DrawnViewer {
 protected:
  ChoosingProcesses() { tree.build(); }

  // A member is its pid.
  std::vector<std::string> listed() const {
    std::vector<std::string> names;
    for (const ProcessesPageRow& row : view().processes_page->rows)
      names.push_back(row.is_member ? std::to_string(row.process->target.pid.value) : row.process->name);
    return names;
  }

  test::ProcessTree tree{story};
};

TEST_F(ChoosingProcesses, AGroupUnfoldsAndEnterShowsItOrAMemberAlone) {
  open();
  type("7");
  EXPECT_THAT(listed(), ElementsAre("cc1", "ld", "game"));
  press(KeyCode::Enter);
  EXPECT_THAT(rows(), ElementsAre("parse", "write"));
  tree.run("cc1", 1, "cc1!main;cc1!lex");
  tick(3);
  EXPECT_THAT(rows(), testing::Contains("lex"));

  press(KeyCode::Right);
  EXPECT_THAT(listed(), ElementsAre("cc1", "5001", "5002", "5004", "ld", "game"));
  type("jj");
  press(KeyCode::Enter);
  EXPECT_THAT(rows(), ElementsAre("write"));
  expect_at_every_size(AllOf(HasSubstr("cc1 (PID 5002)"), HasSubstr("ONLY"), HasSubstr("60.4%")));
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("cc1 small.c"), HasSubstr("the graphs show all processes"),
                                    HasSubstr("1 of 5 processes"), HasSubstr("61 ms"), HasSubstr("64 MB"),
                                    HasSubstr("122 KB")));
  press(KeyCode::Left);
  EXPECT_THAT(listed(), ElementsAre("cc1", "ld", "game"));
  press(KeyCode::Backspace);
  EXPECT_EQ(view().profile->profile.total.samples, 101U);
}

TEST_F(ChoosingProcesses, SpaceLeavesOneOutOrAddsIt) {
  const auto samples = [&] { return view().profile->profile.total.samples; };
  open();
  type("7");
  press(KeyCode::Space);
  EXPECT_EQ(samples(), 40U);
  EXPECT_TRUE(scene_marks.empty());
  EXPECT_THAT(draw(1200, 800), HasSubstr("WITHOUT process cc1"));
  press(KeyCode::Space);
  press(KeyCode::Right);
  type("j");
  press(KeyCode::Space);
  EXPECT_EQ(samples(), 60U);
  type("k");
  press(KeyCode::Space);
  EXPECT_EQ(samples(), 100U);

  press(KeyCode::Enter);
  press(KeyCode::Space);
  EXPECT_EQ(samples(), 60U);
  press(KeyCode::End);
  press(KeyCode::Space);
  EXPECT_EQ(samples(), 65U);
  press(KeyCode::Space);
  EXPECT_THAT(view().state.query.processes, ElementsAre("cc1"));
  EXPECT_THAT(view().state.query.excluded_processes, ElementsAre());
}

TEST_F(ChoosingProcesses, TheMouseUnfoldsAndChooses) {
  open();
  draw(1200, 800);
  click(place_of("4 processes"));
  draw(1200, 800);
  Box mark = place_of(" ×2");
  mark = {mark.x - 5 * screen.metrics().cell, mark.y, screen.metrics().cell, mark.height};
  click(mark);
  EXPECT_THAT(listed(), ElementsAre("cc1", "5001", "5002", "ld", "game"));
  draw(1200, 800);
  click(place_of("5001"), MouseEvent::Kind::RightPress);
  EXPECT_THAT(view().state.query.excluded_processes, ElementsAre("5001"));
  presenter->perform(Pointed{Gesture::DoubleClick, {Part::Processes, 0, 3}}, presenter->view());
  EXPECT_THAT(rows(), ElementsAre("link"));
}

TEST_F(ChoosingProcesses, TheThreadsPageHasTheirThreadsAndEscUndoesTheChoice) {
  story.add(ThreadFound{{2000}, {6000}, "mapper", true, {3}});
  open({.processes = {"ld"}});
  EXPECT_THAT(draw(1400, 900),
              AllOf(HasSubstr("ld/mapper"), HasSubstr("game/main"), HasSubstr("MEMORY  all processes")));
  type("6");
  EXPECT_EQ(view().threads_page->rows.size(), 2U);
  press(KeyCode::Escape);
  EXPECT_THAT(rows(), ElementsAre("link"));
  press(KeyCode::Escape);
  EXPECT_FALSE(view().state.query.filters_processes());
  EXPECT_FALSE(view().state.wants_to_quit);
}

TEST_F(ChoosingProcesses, ThousandsThatEndedAreOneRow) {
  for (int i = 0; i < 6000; ++i) tree.run("cc1", 1, "cc1!main;cc1!parse");
  open();
  type("7");
  EXPECT_THAT(listed(), ElementsAre("cc1", "ld", "game"));
  expect_at_every_size(HasSubstr("cc1 ×6,002"));
  press(KeyCode::Right);
  press(KeyCode::End);
  type("kk");
  EXPECT_THAT(draw(900, 600), HasSubstr(" earlier"));
  press(KeyCode::Enter);
  EXPECT_THAT(view().notice.value().text, HasSubstr("known only by name"));
}

TEST_F(ChoosingProcesses, AChildsCrashWaitsOnItsPage) {
  story.add(ThreadFailed{test::ProcessTree::thread_of({3}), story.stack("ld!main;ld!link")});
  story.add(ProcessExited{{.signal = 11, .signal_name = "SIGSEGV"}, {3}});
  open();
  EXPECT_EQ(view().state.page, Page::Overview);
  type("5");
  EXPECT_THAT(draw(1400, 900), HasSubstr("SIGSEGV in ld of ld (PID 5003)"));
}

TEST_F(ChoosingProcesses, ATerminalHasThePageToo) {
  open();
  type("7");
  std::string text;
  for (const std::vector<Cell>& row : TerminalScreen().draw(view(), 80, 24, {})) {
    for (const Cell& cell : row)
      text += cell.glyph > 0 && cell.glyph < 128 ? static_cast<char>(cell.glyph) : '?';
  }
  EXPECT_THAT(text, AllOf(HasSubstr("one of 4 processes"),
                          testing::ContainsRegex(R"(cc1 \?2 +60 ms +60 KB +120 KB)")));
}

TEST_F(DrawnViewer, OneProcessHasNoPageOfProcesses) {
  story.samples(5, "main");
  open();
  type("7");
  EXPECT_EQ(view().state.page, Page::Overview);
  type("6");
  tick(100);
  EXPECT_THAT(draw(1400, 900), Not(HasSubstr("process")));
}

}  // namespace
}  // namespace rsvp::ui
