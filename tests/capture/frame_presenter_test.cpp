#include "capture/frames/frame_presenter.h"

#include <gtest/gtest.h>

#include <array>

namespace rsvp {
namespace {

class TwoProcessesDraw : public testing::Test {
 protected:
  // Returns how many counted.
  int draw(std::uint32_t process, int frames, FrameRank rank = FrameRank::Automatic) {
    int counted = 0;
    while (frames-- > 0) counted += presenter.admit({.id = {process}}, rank, claims.at(process)) ? 1 : 0;
    return counted;
  }

  EventBuffer events;
  FramePresenter presenter{events};
  std::array<FramePresenter::Claim, 2> claims;
};

TEST_F(TwoProcessesDraw, AndTheFirstKeepsTheFramesWhileItGoesOn) {
  draw(0, 100);
  for (int round = 0; round < 100; ++round) ASSERT_EQ(draw(1, 10) + draw(0, 1), 1);
  EXPECT_EQ(std::get<Warning>(events.take().at(0).what).code, "frames_in_other_process");
}

TEST_F(TwoProcessesDraw, AndAGameTakesOverFromItsLauncher) {
  draw(0, 3);
  EXPECT_EQ(draw(1, 100), 97);
  EXPECT_TRUE(std::holds_alternative<WarningWithdrawn>(events.take().back().what));
}

TEST_F(TwoProcessesDraw, AndABetterSourceOrAnExitSettlesItAtOnce) {
  draw(0, 1000);
  EXPECT_EQ(draw(1, 1, FrameRank::Markers), 1);
  EXPECT_EQ(draw(0, 1000), 0);
  presenter.release({1});
  EXPECT_EQ(draw(0, 1), 1);
}

}  // namespace
}  // namespace rsvp
