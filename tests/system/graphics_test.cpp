#include <regex>

#include "system/support/probing.h"
#include "system/support/virtual_display.h"

namespace rsvp::test {
namespace {

using testing::StartsWith;

// An inner layer may have been seen first.
std::string last_frame_source(const EventLog& log) {
  const std::vector<std::string> sources = log.details_of("source");
  return sources.empty() ? "" : sources.back();
}

// Unmodified programs, on a virtual display.
class Graphics : public EachWayToProbe {
 protected:
  void SetUp() override {
    EachWayToProbe::SetUp();
    if (IsSkipped()) return;
    if (!has_program("Xvfb")) GTEST_SKIP() << "Xvfb is not installed";
    display_.emplace("320x320");
    on_display_ = user();
    on_display_.environment = {{"DISPLAY", display_->name()}, {"MESA_SHADER_CACHE_DISABLE", "true"}};
  }

  const ChildSetup& on_display() const { return on_display_; }

  // These print their count only after five seconds, so just one way waits for it.
  void expect_gears(const std::string& program, const std::string& source) {
    if (!has_program(program)) GTEST_SKIP() << program << " is not installed";
    EventLog log(sampler() + Command{"--", "stdbuf", "-oL", program}, on_display());
    if (as_root()) {
      EXPECT_TRUE(eventually([&] { return log.count("frame") >= 20; })) << log.process().errors();
      EXPECT_THAT(last_frame_source(log), StartsWith(source));
      return;
    }
    std::smatch printed;
    std::string output;
    ASSERT_TRUE(eventually([&] {
      return std::regex_search(output = log.process().errors(), printed,
                               std::regex(R"((\d+) frames in (\d+\.\d) seconds)"));
    })) << output;
    log.interrupt();
    const std::vector<PrintedEvent> frames = log.of("frame");
    const auto in_its_time = std::ranges::count_if(frames, [&](const PrintedEvent& frame) {
      return frame.ms - frames[0].ms <= 1000 * std::stod(printed[2]);
    });
    EXPECT_NEAR(static_cast<double>(in_its_time) / std::stod(printed[1]), 1, 0.03);
    EXPECT_THAT(last_frame_source(log), StartsWith(source));
  }

 private:
  std::optional<VirtualDisplay> display_;
  ChildSetup on_display_;
};
INSTANTIATE_TEST_SUITE_P(, Graphics, two_ways_to_probe(), name_of_way);

TEST_P(Graphics, GlxgearsGivesFrames) {
  expect_gears("glxgears", "glXSwapBuffers");
}

TEST_P(Graphics, Es2gearsGivesFrames) {
  expect_gears("es2gears_x11", "eglSwapBuffers");
}

TEST_P(Graphics, Glmark2GivesTheFramesThatItWasToDraw) {
  if (!has_program("glmark2")) GTEST_SKIP() << "glmark2 is not installed";
  EventLog log(sampler() + Command{"--", "glmark2", "-s", "64x64", "-b", "build:nframes=100"}, on_display());
  log.finish();
  EXPECT_THAT(last_frame_source(log), StartsWith("glXSwapBuffers"));
  EXPECT_NEAR(static_cast<double>(log.count("frame")), 100, 3);
}

TEST_P(Graphics, VkcubeGivesTheFramesThatItWasToDraw) {
  if (!has_program("vkcube")) GTEST_SKIP() << "vkcube is not installed";
  EventLog log(sampler() + Command{"--", "vkcube", "--c", "100", "--width", "64", "--height", "64"},
               on_display());
  log.finish();
  EXPECT_NEAR(static_cast<double>(log.count("frame")), 100, 3);
}

TEST_P(Graphics, EachKeyPressInAGlfwProgramIsOneInput) {
  if (!has_program("xdotool") || !std::filesystem::exists(target("typing")))
    GTEST_SKIP() << "xdotool or GLFW is not installed";
  Child program({target("typing")}, on_display());
  EventLog log(sampler() + Command{program.pid_text()}, on_display());
  ASSERT_TRUE(eventually([&] { return last_frame_source(log).starts_with("glfwSwapBuffers"); }))
      << program.errors() << log.process().errors();
  log.wait_for_rounds();
  const Command keys{"a", "a", "b", "Left", "space", "Escape"};
  Child typist(Command{"xdotool", "search", "--sync", "--onlyvisible", "--name", "typing", "windowfocus",
                       "--sync", "%1"},
               on_display());
  ASSERT_EQ(typist.wait(), 0);
  ASSERT_EQ(Child(Command{"xdotool", "key"} + keys, on_display()).wait(), 0);
  for (std::size_t i = 0; i < keys.size(); ++i) ASSERT_THAT(program.read_line(), StartsWith("key"));
  log.interrupt();
  EXPECT_THAT(last_frame_source(log), StartsWith("glfwSwapBuffers"));
  EXPECT_EQ(log.details_of("input"), std::vector<std::string>(keys.size(), "key press"));
}

}  // namespace
}  // namespace rsvp::test
