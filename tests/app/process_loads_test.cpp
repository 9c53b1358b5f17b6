#include "app/runs/process_loads.h"

#include <gmock/gmock.h>
#include <unistd.h>

namespace rsvp {
namespace {

class Surveying : public testing::Test {
 protected:
  // A second passes, in which "a" and "b" run for so many milliseconds.
  std::string order_after(int a_ms, int b_ms) {
    processes[2].cpu_time += std::chrono::milliseconds(a_ms);
    processes[3].cpu_time += std::chrono::milliseconds(b_ms);
    offers = survey.take(processes, now += std::chrono::seconds(1));
    std::string names;
    for (const OfferedProcess& offer : offers) names += offer.name;
    return names;
  }

  std::vector<ListedProcess> processes{
      {{10}, {1}, "sudo"}, {{11}, {10}, "rsvp"}, {{20}, {1}, "a", "", {"a", "\x1b[2J"}}, {{21}, {1}, "b"}};
  ProcessLoads survey{Pid{11}};
  Timestamp now;
  std::vector<OfferedProcess> offers;
};

TEST_F(Surveying, GoesByCurrentUseAndIgnoresSmallChanges) {
  order_after(0, 900'000);
  EXPECT_EQ(order_after(500, 480), "ab");
  EXPECT_EQ(order_after(470, 520), "ab");
  EXPECT_DOUBLE_EQ(offers[0].load, 0.47);
  EXPECT_THAT(busiest_few_text(offers), testing::HasSubstr("20   47%  a \\x1b[2J"));
  EXPECT_EQ(order_after(100, 520), "ba");
}

TEST_F(Surveying, AReusedPidStartsAfresh) {
  order_after(5000, 0);
  processes[2].started_at = 99;
  processes[2].cpu_time = {};
  EXPECT_EQ(order_after(300, 100), "ab");
  EXPECT_DOUBLE_EQ(offers[0].load, 0.3);
}

TEST(ProcessList, HasTheFiguresOfThisProcess) {
  const std::vector<ListedProcess> processes = list_processes();
  const auto self = std::ranges::find(processes, own_pid(), &ListedProcess::pid);
  ASSERT_NE(self, processes.end());
  EXPECT_EQ(self->user, getuid());
  EXPECT_GT(self->resident_bytes, 1U << 20U);
  EXPECT_EQ(self->obstacle, "");
}

}  // namespace
}  // namespace rsvp
