#include "drawn_viewer.h"
#include "support/heap_story.h"

namespace rsvp::ui {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class HeapView : public DrawnViewer {
 protected:
  HeapView() {
    story.samples(5, "main;draw");
    ViewServices chosen = services();
    chosen.watch_heap = [this] { ++requests; };
    open(chosen, {});
  }

  Mode mode() { return view().state.query.mode; }

  int requests = 0;
};

TEST_F(HeapView, StartsOnlyAtItsOwnKey) {
  type("wwww");
  EXPECT_EQ(mode(), Mode::Cpu);
  EXPECT_EQ(requests, 0);
  type("H");
  EXPECT_EQ(mode(), Mode::Heap);
  EXPECT_EQ(requests, 1);

  const test::HeapStory heap(story, {.has_probes = true});
  tick(10);
  type("H");
  EXPECT_EQ(mode(), Mode::Allocations);
  EXPECT_EQ(requests, 1);
  type("W");
  EXPECT_EQ(mode(), Mode::Heap);
}

TEST_F(HeapView, ShowsTheLeakAndWhatTheProbesCost) {
  using namespace std::chrono_literals;
  test::HeapStory heap(story,
                       {.has_probes = true, .began_late = true, .probe_cost = 30ms, .target_time = 1s});
  for (int second = 0; second < 10; ++second) {
    heap.serve(100);
    story.add(ResourcesRead{{.resident_bytes = 9 << 20}});
  }
  type("H");
  tick(10);
  expect_at_every_size(AllOf(HasSubstr("remember holds 2.0 MB"), HasSubstr("probes cost 3.0%"),
                             HasSubstr("2.0 MB held"), Not(HasSubstr("parse"))));
  EXPECT_THAT(draw(1280, 800), AllOf(HasSubstr("±6%"), HasSubstr("8.0k")));
  type("y");
  EXPECT_THAT(draw(1280, 800), AllOf(HasSubstr("handle"), Not(HasSubstr("2,048,000"))));
  type("H");
  expect_at_every_size(HasSubstr("parse"));
}

}  // namespace
}  // namespace rsvp::ui
