#include <fmt/core.h>

#include <set>

#include "platform/linux/proc/procfs.h"
#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct HungProgram : Child {
  explicit HungProgram(const Command& arguments, const ChildSetup& setup = {}, const Command& before = {})
      : Child(before + Command{target("deadlocks")} + arguments, setup) {
    EXPECT_EQ(read_line(), "ready");
  }

  Results profile(const ChildSetup& setup = {}) const {
    return Profiler({"-d", "0.7", pid_text()}, setup).finish();
  }
};

// "teller holds accounts_lock, waits for ledger_lock".
std::multiset<std::string> waits_in(const nlohmann::json& threads) {
  std::multiset<std::string> waits;
  for (const auto& thread : threads) {
    std::string text = thread["name"];
    for (const auto& lock : thread["holds"]) text += " holds " + lock.get<std::string>() + ",";
    waits.insert(text + " waits for " + thread["waits_for"].get<std::string>());
  }
  return waits;
}

void expect_deadlock(const Results& results, const std::multiset<std::string>& cycle,
                     const std::string& behind) {
  ASSERT_EQ(results.json["deadlocks"].size(), 1) << results;
  EXPECT_EQ(waits_in(results.json["deadlocks"][0]["threads"]), cycle);
  EXPECT_EQ(waits_in(results.json["deadlocks"][0]["blocked"]), (std::multiset{behind, behind}));
}

void expect_crossed_mutexes(const Results& results) {
  expect_deadlock(results,
                  {"teller holds accounts_lock, waits for ledger_lock",
                   "auditor holds ledger_lock, waits for accounts_lock"},
                  "customer waits for accounts_lock");
  EXPECT_EQ(results.json["deadlocks"][0]["certain"], true);
  EXPECT_THAT(results.text,
              ContainsRegex(
                  R"(waits in transfer \(deadlocks.c:[0-9]+\) for mutex ledger_lock, which auditor holds)"));
}

TEST(Deadlocks, OfEachKindOfMutexAreStated) {
  SKIP_UNLESS_PERF();
  for (const char* kind : {"mutexes", "recursive", "robust"})
    expect_crossed_mutexes(HungProgram({kind}).profile());
}

TEST(Deadlocks, AreStatedWithoutRoot) {
  if (!perf_is_allowed(true)) GTEST_SKIP() << "perf events are refused to an ordinary user here";
  expect_crossed_mutexes(HungProgram({"mutexes"}, ordinary_user()).profile(ordinary_user()));
}

TEST(Deadlocks, AreStatedInAnotherPidNamespace) {
  SKIP_UNLESS_ROOT("for a pid namespace");
  if (Child({"unshare", "--pid", "--fork", "true"}).wait() != 0)
    GTEST_SKIP() << "pid namespaces are refused here";
  expect_crossed_mutexes(HungProgram({"mutexes"}, {}, {"unshare", "--pid", "--kill-child"}).profile());
}

TEST(Deadlocks, GoThroughWriteLocksAndJoins) {
  SKIP_UNLESS_PERF();
  expect_deadlock(HungProgram({"rwlock"}).profile(),
                  {"writer holds index_lock, waits for accounts_lock",
                   "reader holds accounts_lock, waits for index_lock"},
                  "customer waits for index_lock");
  expect_deadlock(HungProgram({"join"}).profile(),
                  {"teller holds accounts_lock, waits for ledger_lock",
                   "joiner holds ledger_lock, waits for the end of teller"},
                  "customer waits for accounts_lock");
}

TEST(Deadlocks, GoThroughTheFileLocksOfTwoProcesses) {
  SKIP_UNLESS_PERF();
  for (const char* kind : {"flock", "open-file"}) {
    const Scratch scratch;
    const Results results = HungProgram({kind, scratch.path()}).profile();
    const std::string first = scratch / "first.lock";
    const std::string second = scratch / "second.lock";
    ASSERT_EQ(results.json["deadlocks"].size(), 1) << results;
    EXPECT_EQ(waits_in(results.json["deadlocks"][0]["threads"]),
              (std::multiset{fmt::format("deadlocks holds {}, waits for {}", first, second),
                             fmt::format("deadlocks holds {}, waits for {}", second, first)}));
  }
}

TEST(Deadlocks, GoThroughAParentThatKeepsAFileLockedForItsChild) {
  SKIP_UNLESS_PERF();
  const Scratch scratch;
  const std::string file = scratch / "job.lock";
  Child script({"flock", file, "sh", "-c", "echo ready; exec flock \"$0\" true", file});
  ASSERT_EQ(script.read_line(), "ready");
  const Results results = Profiler({"-d", "0.7", script.pid_text()}).finish();
  ASSERT_EQ(results.json["deadlocks"].size(), 1) << results;
  EXPECT_THAT(
      waits_in(results.json["deadlocks"][0]["threads"]),
      testing::ElementsAre(testing::StartsWith("flock holds " + file + ", waits for the end of flock (PID "),
                           "flock waits for " + file));
}

TEST(Deadlocks, AreNeverSlowLocksOrOnesWithATimeout) {
  SKIP_UNLESS_PERF();
  for (const char* kind : {"slow", "inheriting", "timed", "contended"}) {
    const Results results = HungProgram({kind}).profile();
    EXPECT_EQ(results.json["deadlocks"], nlohmann::json::array()) << results;
    EXPECT_THAT(results.text, Not(HasSubstr("Deadlock")));
  }
}

TEST(Deadlocks, AreNotFileLocksThatATimerWillGiveUp) {
  SKIP_UNLESS_PERF();
  for (const char* way : {"alarm", "timer"}) {
    const Scratch scratch;
    const Results results = HungProgram({"flock", scratch.path(), way}).profile();
    EXPECT_EQ(results.json["deadlocks"], nlohmann::json::array()) << results;
  }
}

TEST(Deadlocks, AreOnlyPossibleWhereAMutexMayServeAsASemaphore) {
  SKIP_UNLESS_PERF();
  const Results results = HungProgram({"gate"}).profile();
  expect_deadlock(results, {"gated holds accounts_lock, waits for accounts_lock"},
                  "customer waits for accounts_lock");
  EXPECT_EQ(results.json["deadlocks"][0]["certain"], false);
  EXPECT_THAT(results.text,
              HasSubstr("Possible deadlock: 1 thread waits for itself, unless another is meant to"));
}

TEST(Deadlocks, AreNotFileLocksThatAChildCanRelease) {
  SKIP_UNLESS_PERF();
  const Scratch scratch;
  const Results results = HungProgram({"inherited", scratch.path()}).profile();
  EXPECT_EQ(results.json["deadlocks"], nlohmann::json::array()) << results;
}

TEST(Contention, NamesTheHolderAndItsWork) {
  SKIP_UNLESS_BPF();
  const Results results = HungProgram({"contended"}).profile();
  const nlohmann::json& lock = results.json["locks"].at(0);
  EXPECT_EQ(lock["name"], "accounts_lock");
  EXPECT_THAT(lock["stack"], testing::Contains("look_up_accounts"));
  EXPECT_EQ(lock["holders"].at(0)["thread"], "hog");
  EXPECT_THAT(lock["holders"].at(0)["stack"], testing::Contains("rebuild_accounts")) << results;
}

std::string stacks_of(const Child& program) {
  Child rsvp({RSVP_PROGRAM, "--stacks", program.pid_text()});
  EXPECT_EQ(rsvp.wait(), 0) << rsvp.errors();
  return rsvp.output();
}

TEST(ThreadStacks, AreGroupedWithLinesAndWakeNoThread) {
  SKIP_UNLESS_PERF();
  const HungProgram program({"slow"});
  const auto switches = [&] {
    std::string all;
    const std::string tasks = "/proc/" + program.pid_text() + "/task/";
    for (const int tid : procfs::numbered_entries(tasks))
      all += procfs::field(read_file(tasks + std::to_string(tid) + "/status"), "voluntary_ctxt_switches");
    return all;
  };
  ASSERT_TRUE(eventually([&] { return stacks_of(program).find(" running: ") == std::string::npos; }));
  const std::string before = switches();
  EXPECT_THAT(stacks_of(program),
              AllOf(HasSubstr("): 5 threads\n"), HasSubstr("1 thread waiting (sleep): keeper ("),
                    HasSubstr("2 threads waiting for mutex accounts_lock, which teller holds: customer ("),
                    ContainsRegex("show_balance +deadlocks.c:[0-9]+"), Not(HasSubstr("Deadlock"))));
  EXPECT_EQ(switches(), before);
}

TEST(ThreadStacks, NeedARunningProcessAndNoOutputFile) {
  for (const Command& arguments :
       {Command{"--stacks"}, Command{"--stacks", "--", "true"}, Command{"--stacks", "-o", "-", "game"}}) {
    Child rsvp(Command{RSVP_PROGRAM} + arguments);
    EXPECT_EQ(rsvp.wait(), 2);
    EXPECT_THAT(rsvp.errors(), HasSubstr("--stacks"));
  }
}

}  // namespace
}  // namespace rsvp::test
