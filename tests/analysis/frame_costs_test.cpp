#include "analysis/profile/frame_costs.h"

#include <gmock/gmock.h>

#include "support/story.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

class CostsPerFrame : public testing::Test {
 protected:
  // Ten frames of 16 ms. The work before the first and after the last is in none.
  CostsPerFrame() {
    story.add(FrameSourceChanged{{FrameSource::Kind::Markers, "markers"}})
        .switches("main", Activity::Running);
    story.samples(30, "main;update;solve").frame("main", 16ms);
    for (int i = 0; i < 10; ++i) {
      const int solving = i == 4 ? 12 : 2;
      story.samples(1, "main;update").samples(solving, "main;update;solve;solve");
      story.blocks("main", WaitKind::Sleep, "main;pace")
          .wait(15ms - 1ms * solving)
          .wakes("main")
          .frame("main", 16ms);
    }
    story.samples(5, "main;update;solve").finish();
  }

  // The mean and the worst, in milliseconds.
  std::pair<double, double> cost(const std::string& name, const Query& query, bool with_callees) {
    const FunctionId function = story.function(name);
    const Snapshot snapshot = story.snapshot();
    const FrameCosts all = frame_costs(snapshot, query, make_profile(snapshot, query), with_callees);
    const FrameCosts::Cost& one = all.costs.at(function.value);
    return {to_milliseconds(Duration(one.sum)) / static_cast<double>(all.frames),
            to_milliseconds(Duration(one.worst))};
  }

  test::Story story;
};

TEST_F(CostsPerFrame, CountOnlyWholeFramesAndARecursiveSampleOnce) {
  EXPECT_EQ(cost("solve", {}, false), std::pair(3.0, 12.0));
  EXPECT_EQ(cost("solve", {}, true), std::pair(3.0, 12.0));
  EXPECT_EQ(cost("update", {}, false), std::pair(1.0, 1.0));
  EXPECT_EQ(cost("update", {}, true), std::pair(4.0, 13.0));
}

TEST_F(CostsPerFrame, FollowMergesRangesAndTheMode) {
  EXPECT_EQ(cost("update", {.merged_names = {"solve"}}, false), std::pair(4.0, 13.0));
  EXPECT_EQ(cost("solve", {.after = story.now() - 60ms}, false), std::pair(2.0, 2.0));
  EXPECT_EQ(cost("pace", {.mode = Mode::Wait}, false), std::pair(12.0, 13.0));
  EXPECT_EQ(cost("main", {.mode = Mode::Wall}, true), std::pair(16.0, 16.0));
}

TEST_F(CostsPerFrame, AgreeWithTheProfileWhereWaitsAreThinned) {
  story = test::Story();
  story.add(FrameSourceChanged{{FrameSource::Kind::Markers, "markers"}})
      .switches("main", Activity::Running)
      .frame("main", 16ms);
  story.blocks("main", WaitKind::Sleep, "main;pace").wait(16ms).wakes("main").frame("main", 16ms);
  for (const Activity activity : {Activity::Waiting, Activity::Unknown, Activity::Waiting})
    story.switches("main", activity).wait(16ms).switches("main", Activity::Running).frame("main", 16ms);
  story.finish();
  EXPECT_EQ(cost("pace", {.mode = Mode::Wait}, false), std::pair(16.0, 16.0));
}

// The history sums waits over tenths of a second, which is far more than a slice.
TEST_F(CostsPerFrame, ABriefRangeHasExactlyTheWaitsThatLieInIt) {
  const Snapshot snapshot = story.snapshot();
  const Timestamp frame = snapshot.start + 30ms + 2 * 16ms;
  EXPECT_EQ(make_profile(snapshot, {.after = frame, .until = frame + 3ms, .mode = Mode::Wait}).total.time(),
            0ms);
  EXPECT_EQ(
      make_profile(snapshot, {.after = frame + 2ms, .until = frame + 7ms, .mode = Mode::Wait}).total.time(),
      4ms);
}

}  // namespace
}  // namespace rsvp
