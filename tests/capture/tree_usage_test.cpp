#include "capture/threads/tree_usage.h"

#include <gtest/gtest.h>

namespace rsvp {
namespace {

using namespace std::chrono_literals;

constexpr ProcessId kChild{1};
constexpr ProcessId kGrandchild{2};

Resources used(Duration cpu_time, std::uint64_t written_bytes = 0) {
  return {.cpu_time = cpu_time,
          .resident_bytes = 100,
          .minor_faults = static_cast<std::uint64_t>(cpu_time / 1ms),
          .io = IoCounters{.written_bytes = written_bytes}};
}

class UsageOfATree : public testing::Test {
 protected:
  UsageOfATree() {
    usage.add(kRootProcess, {}, false);
    usage.note_reading(kRootProcess, used(5s), used(1h));
  }

  TreeUsage usage{true};
};

TEST_F(UsageOfATree, BeginsAsTheRootsOwn) {
  EXPECT_EQ(usage.totals().cpu_time, 5s);
  EXPECT_FALSE(usage.has_several());
}

TEST_F(UsageOfATree, CountsChildrenThatWereNeverSeen) {
  usage.note_reading(kRootProcess, used(6s), used(1h + 2s));
  EXPECT_EQ(usage.totals().cpu_time, 8s);
  EXPECT_TRUE(usage.has_several());
  EXPECT_EQ(usage.own(kRootProcess).cpu_time, 6s);
}

TEST_F(UsageOfATree, CountsAChildOnceAsItPassesToItsParent) {
  usage.add(kChild, kRootProcess, true);
  usage.note_reading(kChild, used(2s, 700), {});
  EXPECT_EQ(usage.totals().cpu_time, 7s);
  EXPECT_EQ(usage.totals().resident_bytes, 200U);

  usage.note_ended_thread(kChild, used(3s, 1000));
  usage.note_exit(kChild, true);
  EXPECT_EQ(usage.totals().cpu_time, 8s);
  usage.note_reading(kRootProcess, used(5s, 1050), used(1h + 3s));
  for (const bool is_removed : {false, true}) {
    if (is_removed) usage.remove(kChild);
    const Resources totals = usage.totals();
    EXPECT_EQ(totals.cpu_time, 8s);
    EXPECT_EQ(totals.io->written_bytes, 1050U);
    EXPECT_EQ(totals.resident_bytes, 100U);
    EXPECT_EQ(usage.own(kRootProcess).io->written_bytes, 50U);
  }
}

TEST_F(UsageOfATree, LeavesOutWhatAnOldChildUsedBeforeTheRun) {
  usage.add(kChild, kRootProcess, false);
  usage.note_reading(kChild, used(10min), used(1min));
  EXPECT_EQ(usage.totals().cpu_time, 5s);
  usage.note_exit(kChild, false);
  usage.remove(kChild);
  usage.note_reading(kRootProcess, used(5s), used(1h + 11min + 1s));
  EXPECT_EQ(usage.totals().cpu_time, 6s);
}

TEST_F(UsageOfATree, KeepsAnOrphanAndTheChildOfAParentThatNeverWaits) {
  usage.add(kChild, kRootProcess, true);
  usage.add(kGrandchild, kChild, true);
  usage.note_ended_thread(kChild, used(1s, 300));
  usage.note_exit(kChild, true);
  usage.remove(kChild);
  usage.note_sample(kGrandchild, 2s);
  usage.note_exit(kGrandchild, false);
  usage.remove(kGrandchild);
  usage.note_reading(kRootProcess, used(5s, 40), used(1h));
  EXPECT_EQ(usage.totals().cpu_time, 8s);
  EXPECT_EQ(usage.totals().io->written_bytes, 340U);
}

}  // namespace
}  // namespace rsvp
