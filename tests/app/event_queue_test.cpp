#include "app/event_queue.h"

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

}  // namespace
}  // namespace rsvp
