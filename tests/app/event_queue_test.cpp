#include "app/history/event_queue.h"

#include <gtest/gtest.h>

namespace rsvp {
namespace {

TEST(EventQueue, WhenFullItCountsSamplesAsLostAndKeepsAllElse) {
  EventQueue queue(1);
  queue.push({{{}, Sample{}}});
  queue.push({{{}, Sample{}}, {{}, ThreadFound{}}, {{}, Sample{}}});
  queue.close();

  const std::vector<Events> batches = queue.pop_all();
  ASSERT_EQ(batches.size(), 2U);
  ASSERT_EQ(batches[1].size(), 2U);
  EXPECT_TRUE(std::holds_alternative<ThreadFound>(batches[1][0].what));
  EXPECT_EQ(std::get<SamplesLost>(batches[1][1].what).count, 2U);
  EXPECT_TRUE(queue.pop_all().empty());
}

TEST(EventQueue, DroppedSwitchesLeaveTheirThreadsUnknown) {
  EventQueue queue(0);
  const ThreadsSwitched batch{
      {{Timestamp(Duration(1)), {0}, Activity::Waiting}, {Timestamp(Duration(2)), {0}, Activity::Running}}};
  queue.push({{{}, batch}});
  queue.push({{{}, batch}, {{}, WaitSeen{{0}}}});
  const std::vector<Events> batches = queue.pop_all();
  EXPECT_EQ(std::get<ThreadsSwitched>(batches.at(0).at(0).what).switches.size(), 2U);
  ASSERT_EQ(batches.at(1).size(), 1U);
  const std::vector<Switch>& left = std::get<ThreadsSwitched>(batches[1][0].what).switches;
  ASSERT_EQ(left.size(), 1U);
  EXPECT_EQ(left[0].to, Activity::Unknown);
  EXPECT_EQ(left[0].time, Timestamp(Duration(1)));
}

}  // namespace
}  // namespace rsvp
