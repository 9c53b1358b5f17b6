#include <numeric>

#include "drawn_viewer.h"
#include "ui/threads/threads_page_view.h"

namespace rsvp::ui {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class ChoosingThreads : public DrawnViewer {
 protected:
  ChoosingThreads() {
    story.samples(50, "main;draw").samples(30, "run;mix", "audio").samples(20, "run;decode", "loader");
  }
};

TEST_F(ChoosingThreads, SpaceLeavesOneOutAndEnterShowsOneAlone) {
  open();
  type("6j");
  press(KeyCode::Space);
  EXPECT_THAT(rows(), ElementsAre("draw", "decode"));
  EXPECT_TRUE(scene_marks.empty());
  expect_at_every_size(
      AllOf(HasSubstr("WITHOUT thread audio"), HasSubstr("30.0%"), HasSubstr("2 of 3 threads")));
  type("j");
  press(KeyCode::Enter);
  EXPECT_THAT(rows(), ElementsAre("decode"));
  press(KeyCode::Enter);
  EXPECT_THAT(rows(), ElementsAre("draw", "decode"));

  press(KeyCode::Enter);
  type("k");
  press(KeyCode::Space);
  story.samples(90, "run;idle", "newcomer");
  tick(3);
  EXPECT_THAT(rows(), ElementsAre("mix", "decode"));
  press(KeyCode::Backspace);
  EXPECT_EQ(rows().size(), 4);
}

TEST_F(ChoosingThreads, ThoseLeftOutKeepTheirFiguresAndGoOnCounting) {
  const auto samples = [&] {
    std::vector<std::uint64_t> counts;
    std::ranges::transform(view().threads_page->rows, std::back_inserter(counts),
                           [](const ThreadsPageRow& row) { return row.tally.samples; });
    return counts;
  };
  open();
  type("6");
  press(KeyCode::Enter);
  EXPECT_THAT(rows(), ElementsAre("draw"));
  EXPECT_THAT(samples(), ElementsAre(50, 30, 20));
  story.samples(5, "run;mix", "audio");
  tick(3);
  EXPECT_THAT(samples(), ElementsAre(50, 35, 20));
}

TEST_F(ChoosingThreads, AChoiceFromTheCommandLineIsShownWidenedAndCleared) {
  open({.threads = {"audio"}});
  expect_at_every_size(HasSubstr("ONLY thread audio"));
  type("6");
  press(KeyCode::Space);
  EXPECT_THAT(rows(), ElementsAre("draw", "mix"));
  press(KeyCode::Escape);
  EXPECT_EQ(rows().size(), 2);
  press(KeyCode::Escape);
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("decode"), Not(HasSubstr("ONLY"))));
  EXPECT_FALSE(view().state.wants_to_quit);
}

TEST_F(ChoosingThreads, TheMouseChoosesAmongSlotsAndRows) {
  open();
  draw(1280, 800);
  const Box slot = place_of("loader");
  click(slot);
  EXPECT_THAT(rows(), ElementsAre("decode"));
  click(slot);
  click(slot, MouseEvent::Kind::RightPress);
  EXPECT_THAT(rows(), ElementsAre("draw", "mix"));
  type("6");
  draw(1280, 800);
  click(place_of("audio"), MouseEvent::Kind::SecondPress);
  EXPECT_THAT(rows(), ElementsAre("mix"));
}

TEST_F(ChoosingThreads, EachHasATrackThatCanBeReadAndClicked) {
  story.wait(std::chrono::seconds(20)).samples(5000, "run;unpack", "loader").wait(std::chrono::seconds(20));
  story.samples(1, "main;draw");
  open();
  type("6");
  draw(1280, 800);
  const int middle = (place_of("CPU over time").x + 1272) / 2;
  const int row = place_of("loader").middle();
  send(MouseEvent{MouseEvent::Kind::Move, middle, row});
  EXPECT_THAT(draw(1280, 800), HasSubstr("loader 100%"));
  send(MouseEvent{MouseEvent::Kind::Move, middle, place_of("audio").middle()});
  EXPECT_THAT(draw(1280, 800), HasSubstr("audio 0%"));
  send(MouseEvent{MouseEvent::Kind::Press, middle, row});
  EXPECT_THAT(rows(), ElementsAre("unpack"));
  EXPECT_EQ(view().state.page, Page::Threads);
}

TEST_F(ChoosingThreads, TracksOutlastAChoiceAndFollowNewSamples) {
  const auto busy_time_of = [&](std::string_view name) {
    const auto& listed = view().threads_page->rows;
    const auto row = std::ranges::find(listed, name, [](const ThreadsPageRow& one) { return one.slot.name; });
    return std::accumulate(row->track.begin(), row->track.end(), 0.0F);
  };
  open();
  type("6");
  const float before = busy_time_of("audio");
  ASSERT_GT(before, 0);
  press(KeyCode::Enter);
  EXPECT_THAT(rows(), ElementsAre("draw"));
  EXPECT_EQ(busy_time_of("audio"), before);
  story.samples(300, "run;mix", "audio");
  tick(3);
  EXPECT_GT(busy_time_of("audio"), 2 * before);
}

TEST_F(ChoosingThreads, ThousandsScrollAndTheSelectionStaysOnItsThread) {
  for (int i = 0; i < 3000; ++i) story.samples(1, "run;work", fmt::format("pool-{}", i));
  open();
  type("6");
  press(KeyCode::End);
  EXPECT_THAT(draw(1280, 800),
              AllOf(HasSubstr("pool-2999"), HasSubstr("3,003 threads"), Not(HasSubstr("audio"))));
  EXPECT_LT(shapes.size(), 600);
  story.samples(100, "run;hurry", "pool-2999");
  tick(3);
  press(KeyCode::Enter);
  EXPECT_EQ(rows().front(), "hurry");
}

}  // namespace
}  // namespace rsvp::ui
