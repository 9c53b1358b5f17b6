#include <gmock/gmock.h>

#include "support/story.h"

namespace rsvp::test {
namespace {

class TwoProcesses : public testing::Test {
 protected:
  static constexpr ProcessId kChild{1};
  static constexpr ThreadId kChildsThread{100};

  TwoProcesses() {
    story.samples(3, "main");
    story.add(ProcessFound{{.pid = {5000}, .path = "/bin/child"}, kChild});
    story.add(ThreadFound{kChildsThread, {5000}, "child", true, kChild});
  }

  ThreadState state_of(ThreadId thread) const {
    const Snapshot snapshot = story.snapshot();
    return snapshot.threads[snapshot.index_of(thread).value()].state;
  }

  Story story;
};

TEST_F(TwoProcesses, AnExitEndsOnlyThatProcessAndItsThreads) {
  story.add(ProcessExited{{1}, kChild}).samples(2, "main");
  const Snapshot snapshot = story.snapshot();
  EXPECT_EQ(snapshot.processes[kChild.value].exit.value().code, 1);
  EXPECT_FALSE(snapshot.exit);
  EXPECT_EQ(snapshot.now, story.now());
  EXPECT_EQ(state_of(kChildsThread), ThreadState::Ended);
  EXPECT_NE(state_of(story.thread("main")), ThreadState::Ended);
}

TEST_F(TwoProcesses, TheRunEndsWithTheLastAndHasTheRootsStatus) {
  story.add(ProcessExited{{3}}).wait(std::chrono::seconds(1));
  EXPECT_FALSE(story.snapshot().exit);
  story.add(ProcessExited{{0}, kChild});
  const Timestamp end = story.now();
  story.wait(std::chrono::seconds(1)).add(DebugDataRead{{0}});
  EXPECT_EQ(story.snapshot().exit.value().code, 3);
  EXPECT_EQ(story.snapshot().now, end);
}

TEST_F(TwoProcesses, EachHasItsOwnCountersAndMainThread) {
  story.add(ResourcesRead{{.resident_bytes = 10}}).add(ResourcesRead{{.resident_bytes = 99}, kChild});
  const Snapshot snapshot = story.snapshot();
  EXPECT_EQ(snapshot.root().peak_resident_bytes, 10U);
  EXPECT_EQ(snapshot.processes[kChild.value].peak_resident_bytes, 99U);
  EXPECT_TRUE(snapshot.is_main(snapshot.threads.back()));
}

}  // namespace
}  // namespace rsvp::test
