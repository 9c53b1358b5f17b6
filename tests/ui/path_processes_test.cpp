#include "drawn_viewer.h"

namespace rsvp::ui {
namespace {

using namespace std::chrono_literals;

using PathAcrossProcesses = DrawnViewer;

TEST_F(PathAcrossProcesses, LanesAndStepsSayWhoseAThreadIs) {
  constexpr ProcessId kServer{1};
  constexpr ThreadId kBackend{100};
  story.add(WaitTracingChanged{{.source = WaitTracing::Source::Stacks, .knows_wakers = true}});
  story.switches("main", Activity::Running).samples(5, "main;start");
  story.add(ProcessFound{{.pid = {30917}, .path = "/bin/postgres"}, kServer, kRootProcess, "postgres"});
  story.add(ThreadFound{kBackend, {30917}, "backend", true, kServer});
  story.add(ThreadsSwitched{{{story.now(), kBackend, Activity::Running}}});
  story.add(TransactionBegan{TransactionSource::Markers, {1}, story.thread("main"), "query"});
  story.samples(10, "main;send").blocks("main", WaitKind::Stream, "main;libc.so!recv");
  for (int i = 0; i < 100; ++i) story.wait(1ms).add(Sample{kBackend, 1ms, story.stack("main;update")});
  story.switches("main", Activity::Running, {Waker::Kind::Thread, kBackend}).samples(10, "main;show");
  story.add(TransactionEnded{TransactionSource::Markers, {1}, story.thread("main")}).finish();
  open();
  type("3");
  type("n");
  ASSERT_TRUE(view().page->path);
  EXPECT_EQ(view().page->path->thread_names.at(story.thread("main")), "main");
  expect_at_every_size(testing::AllOf(testing::HasSubstr("main postgres (PID 30917)"),
                                      testing::HasSubstr("→ postgres (PID 30917)")));
}

}  // namespace
}  // namespace rsvp::ui
