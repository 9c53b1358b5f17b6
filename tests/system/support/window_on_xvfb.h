#pragma once

#include <regex>

#include "system/support/profiling.h"
#include "system/support/virtual_display.h"

namespace rsvp::test {

// The real window on a virtual display, worked by real key presses.
class WindowOnXvfb : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_program("Xvfb") || !has_program("xdotool") || !has_program("xwd")) {
      GTEST_SKIP() << "Xvfb, xdotool or xwd is not installed";
    }
    display_.emplace("1400x900");
    on_display_ = {.environment = {{"DISPLAY", display_->name()}}, .directory = scratch_.path()};
  }

  std::string run(const Command& command) {
    Child tool(command, on_display_);
    tool.wait();
    return tool.output();
  }

  std::string find_window(const std::string& title) {
    std::string id;
    EXPECT_TRUE(eventually([&] {
      return !(id = run({"xdotool", "search", "--onlyvisible", "--name", title})).empty();
    })) << rsvp_->errors();
    return id.substr(0, id.find('\n'));
  }

  void start(const Command& arguments, const std::string& title) {
    rsvp_.emplace(Command{RSVP_PROGRAM} + arguments, on_display_);
    window_ = find_window(title);
  }

  void press(const Command& keys, const std::string& window = "") {
    run(Command{"xdotool", "windowfocus", "--sync", window.empty() ? window_ : window, "key"} + keys);
  }

  // Presses the keys and then V, and returns the report.
  std::string save_after(const Command& keys) {
    const std::size_t known = rsvp_->errors().size();
    press(keys + Command{"v"});
    std::smatch saved;
    std::string news;
    EXPECT_TRUE(eventually([&] {
      return std::regex_search(news = rsvp_->errors().substr(known), saved, std::regex("saved (.*)\n"));
    }));
    return read_file(scratch_ / saved[1].str());
  }

  // The pixels below the top line, which has rsvp's own figures.
  std::string picture() {
    const std::string dump = run({"xwd", "-silent", "-id", window_});
    return dump.substr(dump.size() / 8);
  }

  std::string settled_picture() {
    std::string last;
    int repeats = 0;
    EXPECT_TRUE(eventually(
        [&] { return (repeats = std::exchange(last, picture()) == last ? repeats + 1 : 0) >= 5; }));
    return last;
  }

  bool has_window(const std::string& title) {
    return !run({"xdotool", "search", "--onlyvisible", "--name", title}).empty();
  }

  // Such as "Position: 0,0 (screen: 0)" and "Geometry: 900x600".
  std::string geometry() { return run({"xdotool", "getwindowgeometry", window_}); }

  const ChildSetup& on_display() const { return on_display_; }
  Child& rsvp() { return *rsvp_; }
  const Scratch& scratch() const { return scratch_; }

 private:
  Scratch scratch_;
  ChildSetup on_display_;
  std::optional<VirtualDisplay> display_;
  std::optional<Child> rsvp_;
  std::string window_;
};

inline long samples_in(const std::string& report) {
  std::smatch count;
  if (!std::regex_search(report, count, std::regex("\n([0-9,]+) samples? (in|from)"))) return -1;
  std::string digits = count[1];
  std::erase(digits, ',');
  return std::stol(digits);
}

}  // namespace rsvp::test
