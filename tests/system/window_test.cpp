#include <algorithm>

#include "platform/linux/proc/procfs.h"
#include "system/support/window_on_xvfb.h"

namespace rsvp::test {
namespace {

using testing::HasSubstr;
using testing::Not;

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
  press({"t", "Escape"});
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

// sudo keeps DISPLAY, and drops the variables that lead to Wayland.
TEST_F(WindowOnXvfb, OpensQuietlyInSudosEnvironment) {
  const Child rsvp({"env", "-u", "XDG_RUNTIME_DIR", "-u", "XDG_SESSION_TYPE", RSVP_PROGRAM}, on_display());
  ASSERT_TRUE(eventually([&] { return has_window("rsvp"); })) << rsvp.errors();
  EXPECT_THAT(rsvp.errors(), testing::Not(testing::HasSubstr("XDG_RUNTIME_DIR")));
}

TEST_F(WindowOnXvfb, DrawsHostileNamesAsText) {
  start({"--", target("hostile_names")}, "hostile_names");
  std::string report;
  ASSERT_TRUE(eventually([&] {
    return (report = save_after({"m", "t"})).find("The target exited") != std::string::npos &&
           report.find("%s%n") != std::string::npos;
  }));
  remove_perf_map(std::stoi(report.substr(report.find("(PID ") + 5)));
  EXPECT_THAT(save_after({"Escape", "Escape", "Escape"}), HasSubstr("The target exited")) << "two too many";
  press({"Escape"});
  EXPECT_EQ(rsvp().wait(), 0);
}

TEST_F(WindowOnXvfb, GoesFromTheDemosStuttersToTheirCodeByKeys) {
  SKIP_UNLESS_PERF();
  start({"--target-fps", "60", "--", RSVP_DEMO, "--end-with-parent"}, "rsvp-demo");
  std::string report;
  // compress is inlined, so its name comes only with the debug data.
  ASSERT_TRUE(eventually([&] {
    report = save_after({});
    return report.find("from demo::autosave") != std::string::npos &&
           report.find("compress") != std::string::npos;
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

TEST_F(WindowOnXvfb, GoesByKeysFromAHitchThroughTheTimelineToItsWakerAndTheLine) {
  SKIP_UNLESS_ROOT("to see wakers");
  start({"--frame-function", "end_frame", "--", target("stutters")}, "stutters");
  rsvp().close_input();
  std::string report;
  ASSERT_TRUE(
      eventually([&] { return (report = save_after({})).find("The target exited") != std::string::npos; }));
  EXPECT_THAT(report, HasSubstr("rsvp saw the first frame after"));

  // A busy machine adds hitches of its own.
  const std::regex planted("Only the hitch[^\n]*\n?[^\n]*for loader");
  ASSERT_TRUE(eventually([&] { return std::regex_search(report = save_after({"n"}), planted); })) << report;
  std::vector<std::string> seen{settled_picture()};
  for (const char* key : {"8", "Return", "t"}) {
    press({key});
    ASSERT_TRUE(eventually([&] { return std::ranges::count(seen, picture()) == 0; })) << key;
    seen.push_back(settled_picture());
  }
  report = save_after({"ctrl+y"});
  EXPECT_THAT(report, testing::AllOf(HasSubstr("Only thread: loader"), HasSubstr("decode_png"),
                                     HasSubstr("for (long i = 0; i < rounds; ++i)")));

  press({"ctrl+p", "h", "t", "m", "l", "Return"});
  std::smatch saved;
  std::string messages;
  ASSERT_TRUE(eventually(
      [&] { return std::regex_search(messages = rsvp().errors(), saved, std::regex("saved (.*html)\n")); }));
  EXPECT_THAT(read_file(scratch() / saved[1].str()),
              testing::AllOf(HasSubstr("</html>"), HasSubstr("decode_png")));
}

TEST_F(WindowOnXvfb, JudgesARecordingAgainByAnotherBudget) {
  SKIP_UNLESS_PERF();
  Child recorder({RSVP_PROGRAM, "--frame-function", "end_frame", "--target-fps", "60", "-o",
                  scratch() / "run.rsvp", "--", target("stutters")});
  recorder.close_input();
  ASSERT_EQ(recorder.wait(), 0) << recorder.errors();
  start({"run.rsvp"}, "stutters");
  EXPECT_THAT(save_after({}), HasSubstr("Expected     16.7 ms"));
  press({"F7", "F7", "F7"});
  EXPECT_TRUE(eventually([&] { return save_after({}).find("Expected     33.3 ms") != std::string::npos; }));
}

TEST_F(WindowOnXvfb, OffersTheProcessesAndProfilesTheOneThatIsFound) {
  // Digits, since they do no harm if they come too late and reach the profile.
  const std::string name = "7700" + std::to_string(getpid());
  Child program({scratch().copy(target("planted"), name), "1000000"});
  ASSERT_EQ(program.read_line(), "ready");
  program.send();
  start({}, "^rsvp$");
  // Enter does nothing until the list has come, and must never go without the search.
  Command keys{"ctrl+BackSpace"};
  for (const char digit : name) keys.emplace_back(1, digit);
  ASSERT_TRUE(eventually([&] {
    press(keys + Command{"Return"});
    return has_window(name + " \\(PID " + program.pid_text() + ",");
  })) << rsvp().errors();
  EXPECT_TRUE(eventually([&] { return save_after({}).find("churn") != std::string::npos; }));
  press({"ctrl+q"});
  EXPECT_EQ(rsvp().wait(), 0) << rsvp().errors();
}

TEST(Picker, WithoutADisplayNamesTheBusiestAndFailsAsWrongUsage) {
  const Child rsvp({RSVP_PROGRAM});
  EXPECT_EQ(rsvp.wait(), 2);
  EXPECT_THAT(rsvp.errors(),
              testing::ContainsRegex("the busiest are:\n +PID +CPU +COMMAND\n +[0-9]+ +[0-9]+% "));
  EXPECT_EQ(rsvp.output(), "");
}

TEST_F(WindowOnXvfb, ChoosesAFrameFunctionAndPausesTheTargetUntilRsvpDies) {
  SKIP_UNLESS_PERF();
  Child program({target("planted"), "1000000"});
  ASSERT_EQ(program.read_line(), "ready");
  program.send();
  start({"--merge", "churn", "--merge", "burn", program.pid_text()}, "planted");
  ASSERT_TRUE(eventually([&] { return samples_in(save_after({})) > 300; }));
  press({"x"});
  EXPECT_TRUE(
      eventually([&] { return std::regex_search(save_after({}), std::regex("Frames: [0-9]+ from half")); }));

  press({"shift+f"});
  find_window("^PAUSED");
  EXPECT_TRUE(eventually([&] { return program.status("State").starts_with('t'); }));
  kill(rsvp().pid(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return program.status("State").starts_with('R'); }));
}

TEST_F(WindowOnXvfb, TakesItsGeometryMaximisesAndFillsTheClipboard) {
  if (!has_program("openbox") || !has_program("xclip")) GTEST_SKIP() << "openbox or xclip is not installed";
  const Child manager({"openbox", "--sm-disable"}, on_display());
  // GLFW asks only once, at its start, what the manager can do.
  ASSERT_TRUE(eventually([&] { return std::atoi(run({"xdotool", "get_num_desktops"}).c_str()) > 0; }));
  start({"--geometry", "900x600", "--", target("planted"), "20"}, "planted");
  rsvp().close_input();
  ASSERT_TRUE(eventually([&] { return save_after({}).find("The target exited") != std::string::npos; }));
  EXPECT_TRUE(eventually([&] {
    press({"ctrl+c"});
    return run({"xclip", "-o", "-selection", "clipboard"}) == "churn";
  }));

  const auto becomes = [&](const char* size) {
    return eventually([&] { return geometry().find(size) != std::string::npos; });
  };
  ASSERT_TRUE(becomes("900x600")) << geometry();
  press({"F11"});
  ASSERT_TRUE(becomes("Geometry: 1400x")) << geometry();
  press({"F11"});
  EXPECT_TRUE(becomes("900x600")) << geometry();
}

TEST(Demo, HasItsOwnFunctionsOnTop) {
  const Results results = profile_launch("auto", {RSVP_DEMO});
  EXPECT_EQ(results.json["exit"]["code"], 0);
  EXPECT_THAT(results.json["functions"][0]["name"].get<std::string>(), testing::StartsWith("demo::"));
}

}  // namespace
}  // namespace rsvp::test
