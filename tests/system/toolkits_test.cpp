// Keys and frames in programs of the usual toolkits, which were not written for these tests.
#include <fstream>

#include "system/support/probing.h"
#include "system/support/virtual_display.h"

namespace rsvp::test {
namespace {

using testing::StartsWith;

constexpr std::size_t kPresses = 20;

struct Editor {
  Command command;
  std::string window;  // a part of its title
  std::string frame_source;
};

// Whether as root, and whether launched.
class Toolkits : public testing::TestWithParam<std::tuple<bool, bool>> {
 protected:
  void SetUp() override {
    const bool as_root = std::get<0>(GetParam());
    if (as_root) SKIP_UNLESS_ROOT("to probe as root");
    if (!perf_is_allowed(!as_root)) GTEST_SKIP() << "perf events are refused here";
    if (!has_program("Xvfb") || !has_program("xdotool")) GTEST_SKIP() << "Xvfb or xdotool is not installed";
    display_.emplace("800x600");
    if (!as_root) setup_ = ordinary_user();
    setup_.environment = {{"DISPLAY", display_->name()},
                          {"HOME", home_.path()},
                          {"XDG_RUNTIME_DIR", home_.path()},
                          {"DBUS_SESSION_BUS_ADDRESS", "disabled:"},
                          {"GSETTINGS_BACKEND", "memory"},
                          {"GTK_A11Y", "none"},
                          {"NO_AT_BRIDGE", "1"},
                          {"MESA_SHADER_CACHE_DISABLE", "true"}};
  }

  void xdotool(const Command& arguments) {
    ASSERT_EQ(Child(Command{"xdotool"} + arguments, setup_).wait(), 0);
  }

  // Each key is typed once the one before has been drawn. Some have Shift, and some follow a lone Control.
  void expect_each_press_once(const Editor& editor) {
    if (!has_program(editor.command[0])) GTEST_SKIP() << editor.command[0] << " is not installed";
    std::optional<Child> program;
    std::optional<EventLog> log;
    if (std::get<1>(GetParam())) {
      log.emplace(Command{"--"} + editor.command, setup_);
    } else {
      program.emplace(editor.command, setup_);
    }
    xdotool({"search", "--sync", "--onlyvisible", "--name", editor.window, "windowfocus", "--sync", "%1"});
    if (program) log.emplace(Command{program->pid_text()}, setup_);
    log->wait_for_rounds();

    const auto presses = [&] { return log->count("input") - log->count("input_withdrawn"); };
    const auto is_drawn = [&] {
      const std::vector<PrintedEvent> frames = log->of("frame");
      return !frames.empty() && frames.back().ms > log->of("input").back().ms;
    };
    for (std::size_t typed = 1; typed <= kPresses; ++typed) {
      if (typed % 5 == 2) xdotool({"key", "Control_L"});
      xdotool({"key", typed % 5 == 4 ? "shift+b" : "a"});
      ASSERT_TRUE(eventually([&] { return presses() == typed && is_drawn(); }))
          << presses() << " of " << typed << '\n'
          << log->process().errors();
    }
    log->wait_for_rounds();
    EXPECT_EQ(presses(), kPresses);
    EXPECT_THAT(log->details_of("source").back(), StartsWith(editor.frame_source));
    for (const PrintedEvent& loss : log->of("frames_lost")) EXPECT_LT(loss.ms, log->of("input").front().ms);
  }

  Scratch home_;

 private:
  std::optional<VirtualDisplay> display_;
  ChildSetup setup_;
};

std::string name_of_run(const testing::TestParamInfo<Toolkits::ParamType>& run) {
  return std::string(std::get<0>(run.param) ? "root" : "user") +
         (std::get<1>(run.param) ? "_launched" : "_attached");
}

INSTANTIATE_TEST_SUITE_P(, Toolkits, testing::Combine(testing::Bool(), testing::Bool()), name_of_run);

TEST_P(Toolkits, QtWidgets) {
  expect_each_press_once({{"featherpad", "--standalone"}, "Untitled", "QBackingStore::flush"});
}

TEST_P(Toolkits, Gtk3) {
  expect_each_press_once({{"mousepad", "--disable-server"}, "Untitled", "gdk_window_end_draw_frame"});
}

TEST_P(Toolkits, Gtk4) {
  expect_each_press_once(
      {{"gtk4-demo", "--run=password_entry"}, "Choose a Password", "gdk_draw_context_end_frame"});
}

TEST_P(Toolkits, QtQuick) {
  std::ofstream(home_ / "field.qml")
      << "import QtQuick 2.0\nTextInput { width: 300; height: 40; focus: true }\n";
  expect_each_press_once({{"qmlscene", home_ / "field.qml"}, "qmlscene", "glXSwapBuffers"});
}

}  // namespace
}  // namespace rsvp::test
