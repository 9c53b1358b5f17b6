#include <algorithm>
#include <csignal>
#include <regex>

#include "platform/linux/procfs.h"
#include "system/profiling.h"

namespace rsvp::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// The real window on a virtual display, worked by real key presses.
class WindowOnXvfb : public testing::Test {
 protected:
  void SetUp() override {
    if (Child({"sh", "-c", "command -v Xvfb && command -v xdotool && command -v xwd"}).wait() != 0) {
      GTEST_SKIP() << "Xvfb, xdotool or xwd is not installed";
    }
    server_.emplace(
        Command{"Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"});
    on_display_ = {.environment = {{"DISPLAY", ":" + server_->read_line()}}, .directory = scratch_.path()};
  }

  void TearDown() override {
    rsvp_.reset();
    // Killed, it would leave its socket behind.
    if (server_ && kill(server_->pid(), SIGTERM) == 0) server_->wait();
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

  Child& rsvp() { return *rsvp_; }
  const Scratch& scratch() const { return scratch_; }

 private:
  Scratch scratch_;
  ChildSetup on_display_;
  std::optional<Child> server_;
  std::optional<Child> rsvp_;
  std::string window_;
};

long samples_in(const std::string& report) {
  std::smatch count;
  if (!std::regex_search(report, count, std::regex("\n([0-9,]+) samples? in"))) return -1;
  std::string digits = count[1];
  std::erase(digits, ',');
  return std::stol(digits);
}

TEST_F(WindowOnXvfb, SelectsFreezesMergesSavesAndQuitsWithoutHarm) {
  const std::string name = "planted-" + std::to_string(getpid());
  Child program({scratch().copy(target("planted"), name), "1000000"});
  ASSERT_EQ(program.read_line(), "ready");
  program.send();
  start({"--merge", "churn", "--merge", "burn", name},
        name + " \\(PID " + program.pid_text() + ", x86-64\\)");
  ASSERT_TRUE(eventually([&] { return samples_in(save_after({})) > 1000; }));

  // Frozen, the rows are half, third and rest. The second is merged into main.
  const std::string frozen = save_after({"f"});
  const std::string merged = save_after({"j", "g"});
  EXPECT_EQ(samples_in(merged), samples_in(frozen));
  EXPECT_THAT(frozen, Not(HasSubstr("Merged into its callers: third")));
  EXPECT_THAT(merged, HasSubstr("Merged into its callers: third"));
  EXPECT_THAT(merged, testing::ContainsRegex("3[0-9]\\.[0-9]% +[0-9.]+% +main "));
  EXPECT_THAT(save_after({"c"}), Not(HasSubstr("Merged")));

  // Each view differs from those before it, and a change of scale must not leave the window blank.
  std::vector<std::string> seen{settled_picture()};
  for (const char* key : {"m", "t", "F1", "shift+u"}) {
    press({key});
    ASSERT_TRUE(eventually([&] { return std::ranges::count(seen, picture()) == 0; })) << key;
    seen.push_back(settled_picture());
    EXPECT_GT(std::set(seen.back().begin(), seen.back().end()).size(), 50U) << key;
  }

  EXPECT_THAT(save_after({"Escape", "f"}), HasSubstr("at 997 Hz")) << "the first Esc only closes the help";
  press({"s", "r"});
  EXPECT_TRUE(eventually([&] { return save_after({}).find("at 1,999 Hz") != std::string::npos; }));

  press({"p"});
  press({"Escape"}, find_window("rsvp \\(PID " + rsvp().pid_text() + ","));
  press({"Escape"});
  EXPECT_EQ(rsvp().wait(), 0) << rsvp().errors();

  const auto cpu_time = [&] {
    return procfs::to_number(read_file("/proc/" + program.pid_text() + "/schedstat"));
  };
  const std::uint64_t at_exit = cpu_time();
  EXPECT_TRUE(eventually([&] { return cpu_time() > at_exit + 50'000'000; }));
  EXPECT_EQ(program.status("TracerPid"), "0");
}

TEST_F(WindowOnXvfb, KeepsItsDataWhenTheTargetExits) {
  start({"--", target("planted"), "20"}, "planted");
  rsvp().close_input();
  std::string report;
  ASSERT_TRUE(eventually(
      [&] { return (report = save_after({})).find("The target exited with code 0") != std::string::npos; }));
  EXPECT_NEAR(samples_in(report), 400, 60) << report;
  press({"ctrl+q"});
  EXPECT_EQ(rsvp().wait(), 0);
}

TEST_F(WindowOnXvfb, DrawsHostileNamesAsText) {
  start({"--", target("hostile_names")}, "hostile_names");
  std::string report;
  ASSERT_TRUE(eventually([&] {
    return (report = save_after({"m", "t"})).find("The target exited") != std::string::npos &&
           report.find("%s%n") != std::string::npos;
  }));
  remove_perf_map(std::stoi(report.substr(report.find("(PID ") + 5)));
  press({"Escape"});
  EXPECT_EQ(rsvp().wait(), 0);
}

TEST_F(WindowOnXvfb, GoesFromTheDemosStuttersToTheirCodeByKeys) {
  SKIP_UNLESS_PERF();
  start({"--target-fps", "60", "--", RSVP_DEMO, "--end-with-parent"}, "rsvp-demo");
  std::string report;
  ASSERT_TRUE(eventually([&] {
    return (report = save_after({})).find("from demo::autosave") != std::string::npos;
  })) << report;
  EXPECT_THAT(report, HasSubstr("glfwSwapBuffers"));

  const std::string everything = save_after({"f"});
  const std::string hitches = save_after({"h"});
  EXPECT_LT(samples_in(hitches), samples_in(everything));
  EXPECT_THAT(hitches, HasSubstr("compress"));
  EXPECT_LE(samples_in(save_after({"n"})), samples_in(hitches));
  EXPECT_EQ(samples_in(save_after({"e", "4", "3", "Escape"})), samples_in(everything));
  press({"Escape"});
  EXPECT_EQ(rsvp().wait(), 0) << rsvp().errors();
}

TEST(Demo, HasItsOwnFunctionsOnTop) {
  const Results results = profile_launch("auto", {RSVP_DEMO});
  EXPECT_EQ(results.json["exit"]["code"], 0);
  EXPECT_THAT(results.json["functions"][0]["name"].get<std::string>(), testing::StartsWith("demo::"));
}

}  // namespace
}  // namespace rsvp::test
