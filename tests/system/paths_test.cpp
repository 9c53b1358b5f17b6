#include <sstream>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::HasSubstr;

// A stay of the path on one thread, as the program itself timed it. On a busy machine it can tell only
// between which times the path arrived.
struct Leg {
  std::string thread;
  double earliest = 0;
  double latest = 0;
};

struct Scenario {
  explicit Scenario(const std::string& name, const std::string& sampler, const ChildSetup& setup = {},
                    const Command& options = {}) {
    Child program({target("chains"), name}, setup);
    EXPECT_EQ(program.read_line(), "ready");
    results = profile_attached(sampler, program, setup, options);
    status = program.wait();
    std::istringstream lines(program.output().substr(program.output().find('\n')));
    for (Leg leg; lines >> leg.thread >> leg.earliest >> leg.latest;) legs.push_back(leg);
  }

  const json& slowest() const { return results.json.at("transactions").at(0).at("outliers").at(0); }
  const json& path() const { return slowest().at("critical_path"); }
  std::string cause() const { return slowest().at("cause"); }

  // The thread's longest step in that state.
  json step(const std::string& thread, const std::string& state) const {
    json longest = {{"ms", 0}, {"stack", json::array()}};
    for (const json& step : path()) {
      if (step.at("thread") == thread && step.at("state") == state && step.at("ms") > longest.at("ms"))
        longest = step;
    }
    return longest;
  }

  void expect_the_programs_own_path() const {
    std::vector<std::pair<std::string, double>> stays;
    for (const json& step : path()) {
      if (stays.empty() || stays.back().first != step.at("thread").get<std::string>())
        stays.emplace_back(step.at("thread"), 0);
      stays.back().second += step.at("ms").get<double>();
    }
    ASSERT_EQ(stays.size() + 1, legs.size()) << path().dump(1);
    for (std::size_t i = 0; i < stays.size(); ++i) {
      const double least = legs[i + 1].earliest - legs[i].latest;
      const double most = legs[i + 1].latest - legs[i].earliest;
      EXPECT_EQ(stays[i].first, legs[i].thread) << path().dump(1);
      EXPECT_GE(stays[i].second, least - std::max(2.0, least / 10)) << legs[i].thread;
      EXPECT_LE(stays[i].second, most + std::max(2.0, most / 10)) << legs[i].thread;
    }
  }

  Results results;
  int status = -1;
  std::vector<Leg> legs;
};

std::vector<std::string> stack_of(const json& step) {
  return step.at("stack");
}

#define SKIP_UNLESS_WAKE_UPS() \
  SKIP_UNLESS_PERF();          \
  SKIP_UNLESS_ROOT("to see who wakes whom")

FOR_EACH_SAMPLER(Paths);

TEST_P(Paths, AMutexHeldByASlowWorker) {
  SKIP_UNLESS_WAKE_UPS();
  const Scenario run("mutex", GetParam());
  run.expect_the_programs_own_path();
  EXPECT_THAT(stack_of(run.step("holder", "running")), Contains("rebuild_index"));
  EXPECT_THAT(run.cause(), HasSubstr("holder"));
}

TEST_P(Paths, AChainOverThreeThreadsBesideABystander) {
  SKIP_UNLESS_WAKE_UPS();
  const Scenario run("chain", GetParam());
  run.expect_the_programs_own_path();
  EXPECT_THAT(stack_of(run.step("parser", "running")), Contains("parse"));
  EXPECT_THAT(stack_of(run.step("loader", "running")), Contains("decode_png"));
  EXPECT_THAT(run.cause(), testing::Not(HasSubstr("bystander")));
}

TEST_P(Paths, TheSlowestBranchOfAFanOut) {
  SKIP_UNLESS_WAKE_UPS();
  const Scenario run("fan_out", GetParam());
  run.expect_the_programs_own_path();
  EXPECT_THAT(stack_of(run.step("slow", "running")), Contains("run_slow"));
}

TEST_P(Paths, AQueueWithMarkersNeedsNoRoot) {
  SKIP_UNLESS_PERF();
  const Scenario run("queue", GetParam(), ordinary_user());
  run.expect_the_programs_own_path();
  EXPECT_THAT(run.path().dump(), testing::AllOf(HasSubstr("other_job"), HasSubstr("decode_png")));
}

TEST_P(Paths, APipeToAnotherProcess) {
  SKIP_UNLESS_WAKE_UPS();
  const Scenario run("pipe", GetParam(), {}, {"--no-children"});
  run.expect_the_programs_own_path();
  const json wait = run.step("chains", "waiting");
  EXPECT_GE(wait.at("ms"), 54) << "the server works for 60 ms";
  EXPECT_THAT(stack_of(wait), Contains("ask_server"));
  EXPECT_THAT(run.cause(), HasSubstr("server (PID"));
}

TEST_P(Paths, ASleep) {
  SKIP_UNLESS_PERF();
  for (const ChildSetup& setup : {ChildSetup{}, ordinary_user()}) {
    const Scenario run("sleep", GetParam(), setup);
    run.expect_the_programs_own_path();
    const json wait = run.step("chains", "waiting");
    EXPECT_GE(wait.at("ms"), 54) << "it asks for 60 ms";
    EXPECT_THAT(stack_of(wait), testing::IsSupersetOf({"main", "sleep_scenario", "back_off"}));
  }
}

TEST_P(Paths, ACrashInAWorker) {
  SKIP_UNLESS_WAKE_UPS();
  const Scenario run("crash", GetParam(), {.limits = {{RLIMIT_CORE, 0}}});
  EXPECT_EQ(run.status, 128 + SIGSEGV);
  const json& exit = run.results.json.at("exit");
  EXPECT_EQ(stack_of(exit).back(), "read_header");
  EXPECT_EQ(exit.at("path").front().at("thread"), "chains");
  EXPECT_EQ(exit.at("path").back().at("thread"), "loader");
  EXPECT_THAT(exit.dump(),
              testing::AllOf(HasSubstr("request"), HasSubstr("prepare"), HasSubstr("decode_png")));
}

TEST(Crash, IsToldWithItsReason) {
  SKIP_UNLESS_ROOT("to see the stack of a signal");
  const auto report_of = [](const std::string& way) {
    return profile_launch("perf", {target("gives_up"), way}, {.limits = {{RLIMIT_CORE, 0}}}).text;
  };
  EXPECT_THAT(report_of("throw"),
              HasSubstr("An uncaught C++ exception, thrown in parse_level (gives_up.cpp:10)"));
  EXPECT_THAT(report_of("assert"), HasSubstr("A failed assertion in check_level (gives_up.cpp:14)"));
  EXPECT_THAT(report_of("catch"), HasSubstr("SIGABRT in abort, called by give_up"));
}

TEST_P(Paths, WithoutRootNoBystanderIsBlamed) {
  SKIP_UNLESS_PERF();
  const Scenario run("chain", GetParam(), ordinary_user());
  ASSERT_FALSE(run.path().empty());
  ASSERT_GE(run.legs.size(), 2U);
  EXPECT_GE(run.slowest().at("ms"), 0.9 * (run.legs.back().earliest - run.legs.front().latest));
  double total = 0;
  for (const json& step : run.path()) {
    EXPECT_NE(step.at("thread"), "bystander");
    total += step.at("ms").get<double>();
  }
  EXPECT_NEAR(total, run.slowest().at("ms"), 0.05);
}

TEST_P(Paths, WaitModeWeighsWholeStacksByTime) {
  SKIP_UNLESS_PERF();
  Child program({target("chains"), "sleep"});
  ASSERT_EQ(program.read_line(), "ready");
  Profiler profiler({"--sampler", GetParam(), "--mode", "wait", program.pid_text()});
  profiler.wait_until_attached();
  program.close_input();
  const Results results = profiler.finish();
  EXPECT_GE(results.count(";_start;*;main;sleep_scenario;back_off;"), 54) << results;
  EXPECT_EQ(results.own("prepare"), 0) << results;
}

}  // namespace
}  // namespace rsvp::test
