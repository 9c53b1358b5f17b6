#include <map>

#include "system/support/probing.h"

namespace rsvp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

using ProbedFrames = EachWayToProbe;
INSTANTIATE_TEST_SUITE_P(, ProbedFrames, two_ways_to_probe(), name_of_way);

TEST_P(ProbedFrames, CountEveryCallOfALaunchedProgramAndItsThreadsButNotOfItsChildren) {
  EventLog log(sampler() + Command{"--frame-function", "tick", "--", target("ticks")}, user());
  log.finish();
  EXPECT_THAT(log.details_of("source"), ElementsAre("tick breakpoint"));
  std::map<int, int> by_thread;
  for (const PrintedEvent& frame : log.of("frame")) ++by_thread[frame.thread];
  EXPECT_THAT(by_thread, ElementsAre(testing::Pair(testing::_, 50), testing::Pair(testing::_, 50)));
  EXPECT_EQ(log.count("frames_lost"), 0);
  EXPECT_THAT(log.details_of("warning"), IsEmpty());
}

// For loads_display, which gets to load its library only now.
void load_late_and_draw(Child& program, EventLog& log, const Command& requests) {
  log.wait_for_rounds();
  program.send();
  ASSERT_EQ(program.read_line(), "loaded");
  log.wait_for_rounds();
  for (const std::string& request : requests) {
    ask_target(program, request);
    if (!request.ends_with("SwapBuffers")) log.wait_for_rounds();
  }
  log.interrupt();
}

TEST_P(ProbedFrames, CountEachFrameOfALateLibraryOnceWhicheverLayerIsCalled) {
  Child program({target("loads_display"), target("libfake_display.so")}, user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log(sampler() + Command{program.pid_text()}, user());
  load_late_and_draw(program, log, {"glXSwapBuffers", "glfwSwapBuffers", "reload", "glfwSwapBuffers"});
  // Even root gets no uprobe in a library that may be overwritten.
  EXPECT_THAT(log.details_of("source"),
              ElementsAre("glXSwapBuffers breakpoint", "glfwSwapBuffers breakpoint"));
  EXPECT_EQ(log.count("frame"), 60);
}

TEST_P(ProbedFrames, FindPresentationThatIsLinkedIntoTheProgram) {
  Child program({target("has_display")}, user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log(sampler() + Command{program.pid_text()}, user());
  load_late_and_draw(program, log, {"glfwSwapBuffers"});
  const std::string probe = as_root() && uprobes_are_allowed() ? "uprobe" : "breakpoint";
  EXPECT_THAT(log.details_of("source"), ElementsAre("glfwSwapBuffers " + probe));
  EXPECT_EQ(log.count("frame"), 20);
}

TEST_P(ProbedFrames, FollowANamedFunctionWhoseLibraryIsReloadedElsewhere) {
  Child program({target("loads_display"), target("libfake_display.so")}, user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log(sampler() + Command{"--frame-function", "glfwSwapBuffers", program.pid_text()}, user());
  load_late_and_draw(program, log, {"glfwSwapBuffers", "move", "glfwSwapBuffers"});
  EXPECT_EQ(log.count("frame"), 40);
  EXPECT_EQ(log.count("frames_lost"), 1);
}

TEST_P(ProbedFrames, FollowAnExecToTheSameAddresses) {
  Child program({target("ticks"), "exec"}, user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log(sampler() + Command{"--frame-function", "tick", program.pid_text()}, user());
  log.wait_for_rounds();
  program.send();
  ASSERT_EQ(program.read_line(), "ready");
  log.wait_for_rounds();
  ask_target(program);
  log.interrupt();
  EXPECT_EQ(log.count("frame"), 50);
}

TEST_F(Probe, CountsInAStaticProgram) {
  EventLog log({"--frame-function", "tick", "--", target("ticks_static")}, ordinary_user());
  log.finish();
  EXPECT_EQ(log.count("frame"), 100);
}

TEST_F(Probe, CountsFramesWithDamageAndWithExplicitSync) {
  for (const std::string call : {"eglSwapBuffersWithDamageKHR", "eglSwapBuffersWithDamageEXT",
                                 "xcb_present_pixmap_synced", "xcb_present_pixmap_synced_checked"}) {
    Child program({target("loads_display"), target("libonly_" + call + ".so")});
    ASSERT_EQ(program.read_line(), "ready");
    EventLog log({program.pid_text()}, {});
    load_late_and_draw(program, log, {call});
    EXPECT_THAT(log.details_of("source"), ElementsAre(call + " breakpoint"));
    EXPECT_EQ(log.count("frame"), 20);
  }
}

TEST_F(Probe, CountsTheImagesThatAWaylandSurfaceIsGiven) {
  if (!std::filesystem::exists(target("wayland_requests"))) GTEST_SKIP() << "libwayland is not installed";
  Child program({target("wayland_requests")}, ordinary_user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log({program.pid_text()}, ordinary_user());
  log.wait_for_rounds();
  ask_target(program);
  log.interrupt();
  EXPECT_THAT(log.details_of("source"), ElementsAre("wl_surface_attach breakpoint"));
  EXPECT_EQ(log.count("frame"), 20);
}

TEST_F(Probe, YieldsToMarkersAndSaysSo) {
  Child program({target("ticks_marked"), "serve"});
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log({"--frame-function", "tock", program.pid_text()}, {});
  log.wait_for_rounds();
  ask_target(program);
  log.wait_for_rounds();
  log.interrupt();
  EXPECT_THAT(log.details_of("source"), ElementsAre(StartsWith("markers")));
  EXPECT_EQ(log.count("frame"), 50);
  EXPECT_THAT(log.details_of("warning"), ElementsAre(HasSubstr("markers are used instead")));
}

TEST_F(Probe, GivesRsvpsReportItsFramesAndTransactions) {
  const Results results =
      Profiler({"--frame-function", "tick", "--transaction", "tick_50_times", "--", target("ticks")})
          .finish();
  EXPECT_EQ(results.json.at("frames").at("count"), 100) << results;
  EXPECT_EQ(results.json.at("transactions").at(0).at("count"), 2) << results;
}

TEST_F(Probe, LetsAChosenFunctionOutrankTheNamedOneUntilItIsTakenBack) {
  Child program({target("ticks"), "serve"});
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log({"--frame-function", "tick", program.pid_text()}, {});
  log.process().send("tock\n");
  log.wait_for_rounds();
  ask_target(program);  // tick counts until tock is first called
  ask_target(program);
  log.process().send("\n");
  log.wait_for_rounds();
  ask_target(program);
  log.interrupt();
  EXPECT_THAT(log.details_of("source"),
              ElementsAre(StartsWith("tick"), StartsWith("tock"), StartsWith("tick")));
  EXPECT_EQ(log.count("frame"), 50 + 20 + 20 + 50);
}

}  // namespace
}  // namespace rsvp::test
