#include <fmt/core.h>

#include <csignal>
#include <fstream>

#include "system/support/profiling.h"
#include "system/support/virtual_display.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// The real rsvp in a real terminal, under a shell that does not mend the terminal's modes as bash does.
class InTmux : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_program("tmux") || !has_program("dash")) GTEST_SKIP() << "tmux or dash is not installed";
    server_.emplace(Command{"tmux", "-S", scratch / "socket", "-f", "/dev/null", "-D"}, setup_);
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(scratch / "socket"); }));
    tmux({"new-session", "-d", "-x", "80", "-y", "24", "env", "PS1=ready> ", "TERM=xterm-256color", "dash",
          "-i"});
    ASSERT_TRUE(shows("ready>"));
    modes_at_start_ = modes();
  }

  void TearDown() override {
    if (server_) tmux({"kill-server"});
  }

  std::string tmux(const Command& arguments) {
    Child client(Command{"tmux", "-u", "-S", scratch / "socket"} + arguments, setup_);
    client.wait();
    return client.output();
  }

  std::string screen() { return tmux({"capture-pane", "-p", "-J"}); }
  void press(const Command& keys) { tmux(Command{"send-keys"} + keys); }
  void enter(const std::string& line) { press({line, "Enter"}); }

  // `before` may set variables or begin a pipe.
  void start(const std::string& arguments, const std::string& before = "") {
    std::ofstream(scratch / "run") << "echo $$ >pid; exec '" RSVP_PROGRAM "' " << arguments;
    enter(before + " dash run");
  }

  pid_t rsvp_pid() const { return std::stoi(read_file(scratch / "pid")); }

  testing::AssertionResult shows(const std::string& text) {
    if (eventually([&] { return screen().find(text) != std::string::npos; }))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "no " << text << " in\n" << screen();
  }

  testing::AssertionResult is_restored() {
    if (eventually([&] { return modes() == modes_at_start_; })) return testing::AssertionSuccess();
    return testing::AssertionFailure() << modes() << "was\n" << modes_at_start_;
  }

  // Keys that come before the shell has the terminal again would go to rsvp.
  testing::AssertionResult ends_with(int status) {
    if (auto restored = is_restored(); !restored) return restored;
    enter("printf '\\033[H\\033[Jstatus %s\\n' $?");
    return shows(fmt::format("status {}", status));
  }

  // What the keeper of a program's output has left behind.
  std::string kept_file() const {
    for (const auto& entry : std::filesystem::directory_iterator(scratch.path())) {
      if (entry.path().filename().string().starts_with("rsvp-output-")) return entry.path();
    }
    return "";
  }

  // As with use_pty: a process called sudo leads a session whose terminal ends with rsvp, and not its
  // programs.
  void start_as_sudo_does(const std::string& arguments, const std::string& through = "") {
    scratch.copy("/bin/dash", "sudo");
    std::ofstream(scratch / "run") << "trap '' HUP; " << through << " '" RSVP_PROGRAM "' " << arguments
                                   << "; true";
    enter("script -qc 'exec ./sudo run' /dev/null");
  }

  const Scratch scratch;

 private:
  std::string modes() {
    std::string device = tmux({"display", "-p", "#{pane_tty}"});
    device.pop_back();
    Child stty({"stty", "-g", "-F", device});
    stty.wait();
    return stty.output() + tmux({"display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}"});
  }

  ChildSetup setup_{.environment = {{"LC_ALL", "C.UTF-8"}, {"NO_COLOR", ""}, {"TMPDIR", scratch.path()}},
                    .directory = scratch.path()};
  std::optional<Child> server_;
  std::string modes_at_start_;
};

TEST_F(InTmux, ShowsTheProfileTakesKeysFollowsResizesAndSaves) {
  Child program({target("counts_signals")});
  ASSERT_EQ(program.read_line(), "ready");
  program.send();
  start(program.pid_text());
  ASSERT_TRUE(shows("stay_busy"));
  EXPECT_THAT(screen(), AllOf(HasSubstr("MEMORY"), HasSubstr("THREADS"), HasSubstr("INCOMING")));
  EXPECT_THAT(tmux({"capture-pane", "-p", "-e"}), HasSubstr("38;5;"));
  press({"f", "m"});
  ASSERT_TRUE(shows("OUTGOING"));
  EXPECT_THAT(screen(), HasSubstr("FROZEN"));
  tmux({"resize-window", "-x", "200", "-y", "50"});
  ASSERT_TRUE(shows("module [L]"));
  press({"v"});
  ASSERT_TRUE(shows("saved "));
  EXPECT_THAT(screen(), Not(HasSubstr("rsvp: saved")));
  press({"Escape"});
  ASSERT_TRUE(shows("rsvp: saved"));
  EXPECT_TRUE(ends_with(0));
  program.send();
  EXPECT_EQ(program.read_line(), "0 0");
}

TEST_F(InTmux, AsksBeforeUsingPtraceWherePerfEventsAreRefused) {
  Child program({target("counts_signals")});
  ASSERT_EQ(program.read_line(), "ready");
  program.send();
  start(program.pid_text(), target("without_perf"));
  ASSERT_TRUE(shows("its stops can cut short"));
  press({"Enter"});
  ASSERT_TRUE(shows("--sampler ptrace works here"));
  ASSERT_TRUE(ends_with(1));

  start(program.pid_text(), target("without_perf"));
  ASSERT_TRUE(shows("USE PTRACE?"));
  press({"y"});
  EXPECT_TRUE(shows("stay_busy"));
}

TEST_F(InTmux, GivesTheTerminalBackHoweverItEnds) {
  const Child program({"sleep", "600"});
  enter("ulimit -c 0");
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT}) {
    SCOPED_TRACE(signal);
    start(program.pid_text());
    ASSERT_TRUE(shows("FUNCTIONS"));
    kill(rsvp_pid(), signal);
    ASSERT_TRUE(ends_with(signal == SIGQUIT || signal == SIGABRT ? 128 + signal : 0));
  }
}

TEST_F(InTmux, EndsWhenItsTerminalGoes) {
  const Child program({"sleep", "600"});
  start(program.pid_text(), "trap '' HUP;");
  ASSERT_TRUE(shows("FUNCTIONS"));
  const std::string executable = fmt::format("/proc/{}/exe", rsvp_pid());
  tmux({"kill-session"});
  EXPECT_TRUE(eventually([&] { return access(executable.c_str(), F_OK) != 0; }));
}

TEST_F(InTmux, StepsAsideForCtrlZAndInTheBackground) {
  const Child program({"sleep", "600"});
  start("--terminal " + program.pid_text());
  ASSERT_TRUE(shows("FUNCTIONS"));
  press({"C-z"});
  ASSERT_TRUE(shows("Stopped"));
  ASSERT_TRUE(is_restored());
  enter("bg; echo $((6 * 7))th");
  ASSERT_TRUE(shows("42th"));
  EXPECT_TRUE(is_restored());
  enter("fg");
  ASSERT_TRUE(shows("FUNCTIONS"));
  press({"?"});
  ASSERT_TRUE(shows("KEYS"));
  press({"C-c"});
  EXPECT_TRUE(ends_with(0));
}

TEST_F(InTmux, ALaunchedProgramKeepsATerminalAndItsOutputEvenIfRsvpIsKilled) {
  std::ofstream(scratch / "program")
      << "test -t 1 && echo first words >/dev/stderr; read go <gate; echo last words";
  enter("mkfifo gate");
  start("-- dash program");
  ASSERT_TRUE(shows("OUTPUT  first words"));
  kill(rsvp_pid(), SIGKILL);
  ASSERT_TRUE(eventually([&] { return kill(rsvp_pid(), 0) != 0; }));
  std::ofstream(scratch / "gate") << "go\n";
  EXPECT_TRUE(shows("last words"));
}

TEST_F(InTmux, ALaunchedProgramGetsTheKeysAfterCtrlO) {
  std::ofstream(scratch / "program")
      << "echo a question; read line; echo \"got $line.\"; cat >rest; echo all done";
  start("-- dash program");
  ASSERT_TRUE(shows("OUTPUT  a question"));
  press({"C-o", "quix", "BSpace", "t", "Enter"});
  ASSERT_TRUE(shows("a question\nquit\ngot quit."));
  press({"C-o"});
  ASSERT_TRUE(shows("OUTPUT  got quit."));
  press({"m", "C-o", "more", "Enter", "C-d"});
  ASSERT_TRUE(shows("done with its terminal"));
  EXPECT_EQ(read_file(scratch / "rest"), "more\n");
  press({"C-o"});
  ASSERT_TRUE(shows("OUTGOING"));
  press({"C-q"});
  ASSERT_TRUE(is_restored());
  ASSERT_TRUE(shows("all done"));
  ASSERT_TRUE(eventually([&] { return kill(rsvp_pid(), 0) != 0; }));
  EXPECT_EQ(screen().find("a question"), screen().rfind("a question"))
      << "what was shown is not printed again";
  EXPECT_EQ(kept_file(), "");
}

TEST_F(InTmux, CtrlCGoesToALaunchedProgramAloneWhileItHasTheKeys) {
  std::ofstream(scratch / "program") << "trap 'echo interrupted' INT; echo a question; read line; read line";
  start("-- dash program");
  ASSERT_TRUE(shows("OUTPUT  a question"));
  press({"C-o"});
  ASSERT_TRUE(shows("keys go to the program"));
  press({"C-c"});
  ASSERT_TRUE(shows("interrupted"));
  press({"C-o"});
  ASSERT_TRUE(shows("OUTPUT  interrupted"));
  press({"C-o", "Enter"});
  EXPECT_TRUE(shows("done with its terminal"));
}

TEST_F(InTmux, ARootShellFromSudoKeepsItsTerminal) {
  start_as_sudo_does("-o run.txt -- true", R"(bash -c 'set -m; "$@"; true' shell)");
  ASSERT_TRUE(shows("wrote run.txt"));
  EXPECT_THAT(screen(), Not(HasSubstr("sudo closes")));
}

TEST_F(InTmux, OutputThatIsTooMuchToShowStaysInAFile) {
  start("-- seq 500000");
  ASSERT_TRUE(shows("OUTPUT  500000"));
  press({"C-q"});
  ASSERT_TRUE(shows("all of it is in " + kept_file()));
  const Child direct({"seq", "500000"});
  ASSERT_EQ(direct.wait(), 0);
  EXPECT_TRUE(read_file(kept_file()) == direct.output());
}

TEST_F(InTmux, AFloodOfOutputLosesItsMiddleAndSaysHowMuch) {
  constexpr std::size_t kFlood = 70 << 20;
  std::ofstream(scratch / "program") << "echo first; head -c " << kFlood << " /dev/zero; echo; echo last";
  start("-- dash program");
  ASSERT_TRUE(shows("OUTPUT  last"));
  press({"C-q"});
  ASSERT_TRUE(shows("redirect its output"));
  const std::string kept = read_file(kept_file());
  EXPECT_LT(kept.size(), 66U << 20U);
  EXPECT_TRUE(kept.starts_with("first\n") && kept.ends_with("\nlast\n"));
  EXPECT_TRUE(shows(fmt::format(" {} bytes are dropped", kFlood - std::ranges::count(kept, '\0'))));
}

TEST_F(InTmux, OutputOutlastsTheTerminalThatSudoCloses) {
  std::ofstream(scratch / "program") << "echo first words; read go <gate; echo last words";
  enter("mkfifo gate");
  start_as_sudo_does("-- dash program");
  ASSERT_TRUE(shows("OUTPUT  first words"));
  press({"C-q"});
  ASSERT_TRUE(shows("output goes on in " + kept_file()));
  ASSERT_TRUE(ends_with(0));
  std::ofstream(scratch / "gate") << "go\n";
  EXPECT_TRUE(eventually([&] { return read_file(kept_file()) == "first words\nlast words\n"; }));
}

TEST_F(InTmux, SaysBeforeTheRunThatSudoWillCloseTheProgramsTerminal) {
  start("-o plain.txt -- true");
  ASSERT_TRUE(shows("wrote plain.txt"));
  EXPECT_THAT(screen(), Not(HasSubstr("sudo closes")));
  start_as_sudo_does("-o run.txt -- echo running");
  ASSERT_TRUE(shows("wrote run.txt"));
  EXPECT_THAT(screen(), testing::ContainsRegex("sudo closes this terminal.*\nrunning"));
}

TEST_F(InTmux, LeavesTheProgramsOutputAndAReportWhenTheTimeIsUp) {
  tmux({"resize-window", "-y", "300"});
  start("-d 300ms -- echo some words");
  ASSERT_TRUE(shows("rsvp - "));
  EXPECT_TRUE(shows("\nsome words\n"));
  EXPECT_TRUE(ends_with(0));
}

TEST_F(InTmux, ShowsAPipedRecordingWithoutColourOrUnicodeWhereAsked) {
  Child recorder({RSVP_PROGRAM, "-o", scratch / "run.rsvp", "--", target("planted"), "5"});
  recorder.close_input();
  ASSERT_EQ(recorder.wait(), 0);
  start("--open -", "cat run.rsvp | NO_COLOR=1 LC_ALL=C");
  ASSERT_TRUE(shows("half"));
  press({"/", "t", "h", "i", "r", "d"});
  ASSERT_TRUE(shows("SEARCH third"));
  const std::string shown = tmux({"capture-pane", "-p", "-e"});
  EXPECT_THAT(shown, Not(testing::ContainsRegex("\x1b\\[([0-9]+;)*[34][0-8]")));
  EXPECT_TRUE(std::ranges::all_of(shown, [](unsigned char byte) { return byte < 0x80; })) << shown;
  press({"C-q"});
  EXPECT_TRUE(ends_with(0));
}

TEST_F(InTmux, OffersTheProcessesWhenGivenNone) {
  const std::string name = "idler-" + std::to_string(getpid());
  const Child program({scratch.copy(target("planted"), name)});
  start("");
  ASSERT_TRUE(shows("CHOOSE A PROCESS"));
  press({name});
  ASSERT_TRUE(shows(" 1 of "));
  press({"Enter"});
  EXPECT_TRUE(shows("PID " + program.pid_text()));
}

TEST_F(InTmux, PrintsAReportWhereTheViewCannotBe) {
  tmux({"resize-window", "-y", "300"});
  for (const char* line : {"TERM=dumb dash run", "dash run >out; cat out", "dash run & wait"}) {
    SCOPED_TRACE(line);
    std::ofstream(scratch / "run") << "'" RSVP_PROGRAM "' -- true";
    enter(line);
    ASSERT_TRUE(shows("The target exited"));
    ASSERT_TRUE(ends_with(0));
  }
}

}  // namespace
}  // namespace rsvp::test
