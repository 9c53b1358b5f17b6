#include <csignal>
#include <fstream>

#include "support/push_server.h"
#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// A crowded machine makes hitches of its own, which the limit keeps out.
class WatchingRsvp : public Child {
 public:
  WatchingRsvp(const std::string& folder, const Command& arguments, const ChildSetup& setup = {})
      : Child(Command{RSVP_PROGRAM, "--watch", folder, "--slower-than", "350ms"} + arguments, setup) {}

  bool says(const std::string& text, std::size_t times = 1) const {
    return eventually([&] {
      const std::string all = output() + errors();
      std::size_t at = all.find(text);
      for (std::size_t i = 1; i < times && at != std::string::npos; ++i) at = all.find(text, at + 1);
      return at != std::string::npos;
    });
  }

  // An incident that is asked for shows that some frames have been seen.
  bool has_begun(std::size_t times = 1) const {
    return says("rsvp: watching", times) && kill(pid(), SIGUSR1) == 0 && says(" requested: ", times);
  }

  int end() const { return kill(pid(), SIGTERM) == 0 ? wait() : -1; }

  // The page that the last line of this kind names.
  std::filesystem::path page_of(const std::string& kind) const {
    const std::string all = output();
    const std::string line = all.substr(0, all.find('\n', all.rfind(' ' + kind + ": ")));
    return line.substr(line.rfind(' ') + 1);
  }
};

nlohmann::json json_report_on(const Command& arguments) {
  const Child rsvp(Command{RSVP_PROGRAM, "--format", "json", "-o", "-"} + arguments);
  EXPECT_EQ(rsvp.wait(), 0) << rsvp.errors();
  return nlohmann::json::parse(rsvp.output());
}

TEST(Watch, WritesAHitchAndACrashAndPicksTheProgramUpAgain) {
  SKIP_UNLESS_PERF();
  const Scratch scratch;
  const std::string name = "game" + std::to_string(getpid());
  const std::string program = scratch.copy(target("mishaps"), name);
  const WatchingRsvp rsvp(scratch / "incidents", {name});
  ASSERT_TRUE(rsvp.says("waiting for a process called " + name));

  const Child first({program});
  ASSERT_TRUE(rsvp.has_begun()) << rsvp.errors();
  first.send("s");
  ASSERT_TRUE(rsvp.says("more in save_game")) << rsvp.output();
  const std::filesystem::path page = rsvp.page_of("hitch");
  EXPECT_THAT(read_file(page), AllOf(HasSubstr("<section id='incident'>"), HasSubstr("more in save_game"),
                                     testing::EndsWith("</html>\n")));
  const nlohmann::json report = json_report_on({std::filesystem::path(page).replace_extension(".rsvp")});
  EXPECT_EQ(report["incident"]["cause"], "save_game");
  EXPECT_EQ(report["frames"]["groups"][0]["name"], "save_game");
  EXPECT_EQ(report["sampling"]["rate_hz"], 199);
  EXPECT_TRUE(report["origin"]["host"].is_string());
  first.send("q");
  ASSERT_EQ(first.wait(), 0);

  const Child second({program});
  ASSERT_TRUE(rsvp.has_begun(2)) << rsvp.errors();
  second.send("c");
  EXPECT_TRUE(rsvp.says(" crash: ")) << rsvp.output();
  EXPECT_THAT(rsvp.output(), ContainsRegex("crash: SIGSEGV.* in use_missing_item"));
  EXPECT_EQ(rsvp.end(), 0) << rsvp.errors();

  const nlohmann::json all = json_report_on({"--open", scratch / "incidents"});
  EXPECT_EQ(all["runs"].size(), 2U);
  EXPECT_EQ(all["causes"][0]["name"], "save_game");
  EXPECT_EQ(all["causes"][0]["count"], 1) << "it is in several recordings";
  EXPECT_EQ(all["failures"][0]["name"], "use_missing_item");
}

TEST(Watch, PicksUpARestartWhileANamesakeLivesOn) {
  SKIP_UNLESS_PERF();
  const Scratch scratch;
  const std::string name = "srv" + std::to_string(getpid());
  const std::string program = scratch.copy(target("mishaps"), name);
  const Child left_over({program});
  ASSERT_TRUE(eventually([&] { return left_over.status("Name") == name; }));
  const WatchingRsvp rsvp(scratch / "incidents", {name});
  ASSERT_TRUE(rsvp.has_begun()) << rsvp.errors();
  const Child restarted({program});
  ASSERT_TRUE(rsvp.says("(PID " + restarted.pid_text() + ")")) << rsvp.errors();
  ASSERT_TRUE(rsvp.has_begun(2));
  restarted.send("c");
  EXPECT_TRUE(rsvp.says(" crash: ")) << rsvp.output();
}

TEST(Watch, FindsAJumpInMemoryAndAHang) {
  SKIP_UNLESS_PERF();
  const Scratch scratch;
  const Child game({target("mishaps")});
  const WatchingRsvp rsvp(scratch / "incidents", {game.pid_text()});
  ASSERT_TRUE(rsvp.has_begun()) << rsvp.errors();
  game.send("m");
  EXPECT_TRUE(rsvp.says("of its page faults in load_level")) << rsvp.output();
  game.send("hq");
  EXPECT_EQ(rsvp.wait(), 0) << "it ends with a target that was given by pid";
  EXPECT_THAT(rsvp.output(), ContainsRegex("hang: No frame has ended for .* find_path"));
}

TEST(Watch, ReportsADeadlockOnceAndNeedsNoRoot) {
  if (!perf_is_allowed(true)) GTEST_SKIP() << "ordinary users get no perf events here";
  const Scratch scratch;
  Child bank({target("deadlocks"), "mutexes"}, ordinary_user());
  ASSERT_EQ(bank.read_line(), "ready");
  const WatchingRsvp rsvp(scratch / "incidents", {bank.pid_text()}, ordinary_user());
  ASSERT_TRUE(rsvp.says("for mutex ledger_lock, which auditor holds")) << rsvp.output() << rsvp.errors();
  ASSERT_TRUE(rsvp.has_begun());
  EXPECT_EQ(rsvp.end(), 0);
  EXPECT_THAT(rsvp.errors(), ContainsRegex(" 1  deadlock: "));
  EXPECT_THAT(read_file(rsvp.page_of("deadlock")), HasSubstr("ledger_lock"));
}

TEST(Watch, OnAFullDiskLeavesNoPartOfAFileAndGoesOn) {
  SKIP_UNLESS_PERF();
  SKIP_UNLESS_ROOT("to mount a small file system");
  const Scratch scratch;
  if (Child({"unshare", "-m", "mount", "-t", "tmpfs", "none", scratch.path()}).wait() != 0)
    GTEST_SKIP() << "nothing can be mounted here";
  const Child game({target("mishaps")});
  const std::string script = R"(mount -t tmpfs -o size=32k none "$1" && cd "$1" || exit
                                "$0" --watch . "$2" & echo "pid $!"; wait $!; echo "status $?"; ls -A)";
  Child shell({"unshare", "-m", "sh", "-c", script, RSVP_PROGRAM, scratch.path(), game.pid_text()});
  const int rsvp = std::stoi(shell.read_line().substr(4));
  ASSERT_TRUE(eventually([&] { return shell.errors().find("watching") != std::string::npos; }));
  kill(rsvp, SIGUSR1);
  ASSERT_TRUE(eventually([&] { return shell.output().find("(could not be written)") != std::string::npos; }));
  game.send("q");
  ASSERT_EQ(shell.wait(), 0);
  EXPECT_THAT(shell.errors(), HasSubstr("free some space"));
  EXPECT_THAT(shell.output(), testing::EndsWith("status 1\nrsvp-incidents.json\n"));
}

TEST(CheckedRun, FailsARegressionOrAMissingFigureWithStatusThree) {
  SKIP_UNLESS_PERF();
  const Scratch scratch;
  ASSERT_EQ(Child({RSVP_PROGRAM, "-o", scratch / "before.rsvp", "--", target("mishaps"), "2000"}).wait(), 0);
  const auto check = [&](const char* physics_us, const char* condition) {
    const Child rsvp({RSVP_PROGRAM, "--baseline", scratch / "before.rsvp", "--check", condition, "--format",
                      "json", "--", target("mishaps"), physics_us});
    const int status = rsvp.wait();
    return std::pair(status, nlohmann::json::parse(rsvp.output()));
  };
  const char* gate = "baseline.figures.cpu_ms.percent < 25";
  EXPECT_EQ(check("2000", gate).first, 0);
  const auto [status, report] = check("5000", gate);
  EXPECT_EQ(status, 3);
  EXPECT_EQ(report["checks"][0]["check"], gate);
  EXPECT_EQ(report["checks"][0]["holds"], false);
  EXPECT_GT(report["checks"][0]["value"], 25);
  EXPECT_EQ(report["baseline"]["changes"][0]["name"], "churn");
  EXPECT_EQ(report["baseline"]["per"], "frame");

  const Child mistyped({RSVP_PROGRAM, scratch / "before.rsvp", "--check", "frames.p98_ms < 1000"});
  EXPECT_EQ(mistyped.wait(), 3);
  EXPECT_THAT(mistyped.errors(), HasSubstr("check failed: frames.p98_ms < 1000: frames has no p98_ms"));
}

TEST(SeveralRecordings, AreCountedOnceEachAndABadOneCostsOnlyItself) {
  SKIP_UNLESS_PERF();
  const Scratch scratch;
  std::filesystem::create_directory(scratch / "other host");
  for (const char* name : {"a.rsvp", "other host/B.RSVP"})
    ASSERT_EQ(Child({RSVP_PROGRAM, "-o", scratch / name, "--", "true"}).wait(), 0);
  scratch.copy(scratch / "a.rsvp", "a (copy).rsvp");
  std::ofstream(scratch / "._a.rsvp") << "what a Mac adds to an archive";
  const nlohmann::json report = json_report_on({"--open", scratch.path(), scratch / "a.rsvp"});
  EXPECT_EQ(report["runs"].size(), 2U);
  EXPECT_EQ(report["duplicates"], 2);

  std::ofstream(scratch / "bad.rsvp") << "text";
  const Child rsvp({RSVP_PROGRAM, "--open", scratch.path()});
  EXPECT_EQ(rsvp.wait(), 1);
  EXPECT_THAT(rsvp.output(),
              AllOf(HasSubstr("2 runs of true"), HasSubstr("bad.rsvp is not an rsvp recording")));
}

TEST(PushedRun, SendsItsProfileAndKeepsThePasswordFromTheProgram) {
  SKIP_UNLESS_PERF();
  const PushServer server;
  const Child rsvp(
      {RSVP_PROGRAM, "--push", server.url(), "--", "sh", "-c", "env; exec \"$0\" 1000", target("mishaps")},
      {.environment = {
           {"RSVP_PUSH_USER", "me"}, {"RSVP_PUSH_PASSWORD", "hunter2"}, {"RSVP_PUSH_SERVICE", "shop"}}});
  ASSERT_EQ(rsvp.wait(), 0) << rsvp.errors();
  EXPECT_THAT(rsvp.output() + rsvp.errors(),
              AllOf(HasSubstr("RSVP_PUSH_USER=me"), Not(HasSubstr("hunter2"))));
  ASSERT_FALSE(server.requests().empty());
  EXPECT_THAT(server.requests()[0].head, HasSubstr("Authorization: Basic bWU6aHVudGVyMg==\r"));
  EXPECT_EQ(PushServer::series_in(server.requests()[0].body).labels["service_name"], "shop");
}

TEST(PushedRun, ToADeadServerStillWritesItsReport) {
  SKIP_UNLESS_PERF();
  const PushServer server({PushServer::kSaysNothing});
  const Child rsvp(
      {RSVP_PROGRAM, "--push", server.url(), "--format", "json", "-o", "-", "--", target("mishaps"), "1000"});
  EXPECT_EQ(rsvp.wait(), 1);
  EXPECT_THAT(rsvp.errors(), HasSubstr("pushed only 0 of"));
  EXPECT_EQ(nlohmann::json::parse(rsvp.output())["frames"]["count"], 200);
}

}  // namespace
}  // namespace rsvp::test
