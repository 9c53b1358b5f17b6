#include "capture/sources/stop_pacing.h"

#include <gtest/gtest.h>

namespace rsvp {
namespace {

using namespace std::chrono_literals;

TEST(StopPacing, RestsNineTimesTheHoldAndEverLongerAfterBrokenTransfers) {
  const Timestamp start(100s);
  StopPacing pacing;
  pacing.note_stop(start - 1ms, start, false);
  EXPECT_FALSE(pacing.may_stop(start + 8ms));
  EXPECT_TRUE(pacing.may_stop(start + 9ms));
  pacing.note_stop(start, start, true);
  EXPECT_TRUE(pacing.may_stop(start + 5s));
  pacing.note_stop(start, start, true);
  EXPECT_FALSE(pacing.may_stop(start + 9s));
}

TEST(StopPacing, LetsAThreadLeaveALongFragileWait) {
  const Timestamp start(100s);
  StopPacing pacing;
  pacing.note_activity(start, 1ms);
  EXPECT_FALSE(pacing.should_examine_wait(start + 5ms));
  EXPECT_TRUE(pacing.should_examine_wait(start + 30ms));
  EXPECT_FALSE(pacing.should_examine_wait(start + 31ms));
  pacing.note_wait(FragileWait::UntilLeft);
  pacing.note_activity(start + 1s, 400us);
  EXPECT_FALSE(pacing.may_stop(start + 1s));
  pacing.note_activity(start + 2s, 600us);
  EXPECT_TRUE(pacing.may_stop(start + 2s));
}

TEST(StopPacing, TakesOnlyMeasuredTimeAsProofThatASocketCallWasLeft) {
  const Timestamp start(100s);
  StopPacing pacing;
  pacing.note_wait(FragileWait::UntilLeft);
  pacing.presume_running(50ms);
  EXPECT_FALSE(pacing.may_stop(start));
  pacing.note_wait(FragileWait::UntilDue);
  EXPECT_FALSE(pacing.may_stop(start));
  pacing.presume_running(1ms);
  EXPECT_TRUE(pacing.may_stop(start));
  pacing.note_wait(FragileWait::None);
  EXPECT_TRUE(pacing.may_stop(start));
}

TEST(CheckPacing, ChecksInFullOnlyAfterASignOfQueueing) {
  CheckPacing pacing;
  while (pacing.needs_full_check({})) continue;
  EXPECT_FALSE(pacing.needs_full_check(100us));
  pacing.note_slow_stop();
  EXPECT_TRUE(pacing.needs_full_check(100us));
  EXPECT_FALSE(pacing.needs_full_check(100us));
  EXPECT_TRUE(pacing.needs_full_check(1ms));
  EXPECT_TRUE(pacing.needs_full_check(1ms));
}

}  // namespace
}  // namespace rsvp
