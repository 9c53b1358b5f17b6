
#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

FOR_EACH_SAMPLER(Shares);

void expect_planted_shares(const std::string& sampler, const std::string& program) {
  Child planted({target(program)});
  ASSERT_EQ(planted.read_line(), "ready");
  const Results results = profile_attached(sampler, planted);

  EXPECT_EQ(results.json["sampling"]["sampler"], sampler);
  EXPECT_NEAR(results.share(";main;half;"), 0.50, 0.03) << results;
  EXPECT_NEAR(results.share(";main;third;"), 0.35, 0.03) << results;
  EXPECT_NEAR(results.share(";main;rest;"), 0.15, 0.03) << results;
  EXPECT_GT(results.share(";_start;*;main;"), 0.995) << results;
  EXPECT_NEAR(results.samples(), 3000, 300) << results;
}

TEST_P(Shares, AreTrueWithoutFramePointers) {
  expect_planted_shares(GetParam(), "planted");
}
TEST_P(Shares, AreTrueWithFramePointers) {
  expect_planted_shares(GetParam(), "planted_with_frame_pointers");
}
TEST_P(Shares, AreTrueWithFramePointersAndNoUnwindData) {
  expect_planted_shares(GetParam(), "planted_with_only_frame_pointers");
}

TEST_P(Shares, FollowCpuTimeAcrossThreads) {
  Child threads({target("uneven_threads")});
  ASSERT_EQ(threads.read_line(), "ready");
  const Results results = profile_attached(GetParam(), threads);
  EXPECT_NEAR(results.share(";steady;"), 0.5, 0.03) << results;
  EXPECT_NEAR(results.share(";polite;"), 0.3, 0.03) << results;
  EXPECT_NEAR(results.share(";bursty;"), 0.2, 0.03) << results;
}

TEST(CpuClocks, KeepSharesAndTheTotalAndLeaveOtherProgramsOut) {
  SKIP_UNLESS_BPF();
  Child bystander({target("planted"), "1000"});
  bystander.send();
  Child pair({target("switching_pair")});
  ASSERT_EQ(pair.read_line(), "ready");
  Profiler profiler({"--sampler", "perf", pair.pid_text()});
  profiler.wait_until_attached();
  for (int round = 0; round < 3; ++round) {
    pair.send();
    ASSERT_EQ(pair.read_line(), "ready");
  }
  pair.send();
  const Results results = profiler.finish();

  const double turns = results.share(";long_turn;") + results.share(";short_turn;");
  EXPECT_NEAR(results.share(";partner;long_turn;") / turns, 0.75, 0.04) << results;
  EXPECT_NEAR(results.count(";afterwards;"), 500, 50) << results;
  EXPECT_NEAR(results.samples(), 3500, 350) << results;
  EXPECT_EQ(results.json["threads"].size(), 3U) << results;
  EXPECT_LT(results.share(";[incomplete];"), 0.005) << results;
}

TEST(CpuClocks, GiveThreadsShorterThanAPeriodTheirShare) {
  SKIP_UNLESS_BPF();
  Child program({target("thread_for_each_task")});
  ASSERT_EQ(program.read_line(), "ready");
  const Results results = profile_attached("perf", program);
  EXPECT_GT(results.count(";task;"), 0.9 * 1000) << results;
  EXPECT_NEAR(static_cast<double>(results.count(";between;")) / static_cast<double>(results.count(";task;")),
              0.5, 0.12)
      << results;
}

TEST(CpuClocks, CopyADeepStackWholeWhileItsCallersKeepChanging) {
  SKIP_UNLESS_BPF();
  const Results results = profile_launch("perf", {target("alternating_callers"), "300", "100"});
  EXPECT_LT(results.share(";[incomplete];"), 0.005) << results;
  EXPECT_EQ(results.count(";first_caller;*;second_leaf;") + results.count(";second_caller;*;first_leaf;"), 0);
  EXPECT_NEAR(results.share(";main;first_caller;"), 0.75, 0.06) << results;
}

TEST(CpuClocks, DoNotLockInStepWithALoopOfTheirOwnPeriod) {
  SKIP_UNLESS_BPF();
  const Results results = profile_launch("perf", {target("periodic"), std::to_string(1'000'000'000 / 997)});
  // In step, it would be 0 or 1.
  EXPECT_NEAR(results.share(";quarter;"), 0.25, 0.08) << results;
}

TEST(CpuClocks, OfThreadsDoNotLockInStepEither) {
  if (!perf_is_allowed(true)) GTEST_SKIP() << "ordinary users get no perf events here";
  const Scratch scratch;
  Command loop{scratch.copy(target("periodic")), std::to_string(1'000'000'000 / 997)};
  for (const char* thread : {"the main thread", "a thread with an inherited clock"}) {
    const Results results = profile_launch("perf", loop, ordinary_user());
    EXPECT_NEAR(results.share(";quarter;"), 0.25, 0.12) << thread << results;
    loop.emplace_back("in a thread");
  }
}

TEST(CpuClocks, CountOneSampleForEachPeriodOfBriefWork) {
  SKIP_UNLESS_BPF();
  const Results results = profile_launch("perf", {target("brief_phases")});
  int right = 0;
  std::string phases = ";main;";
  for (int depth = 1; depth <= 15; ++depth) {
    phases += "phase;";
    if (std::abs(results.count(phases + "work;") - 40) <= 2) ++right;
  }
  // The host can take the CPU away during some.
  EXPECT_GE(right, 10) << results;
}

TEST_P(Shares, DoNotLockInStepWithPeriodicWork) {
  const Results results =
      Profiler({"--sampler", GetParam(), "-r", "1000", "--", target("periodic")}).finish();
  // In step, it would be 0 or 1.
  EXPECT_NEAR(results.share(";quarter;"), 0.25, 0.08) << results;
}

TEST_P(Shares, HaveInlinedFunctionsAndLines) {
  const Results results = profile_launch(GetParam(), {target("planted"), "80"});
  EXPECT_GT(results.share(";main;half;burn;churn;"), 0.4) << results;
  const nlohmann::json& top = results.json["functions"][0];
  EXPECT_EQ(top["name"], "churn");
  EXPECT_THAT(top["lines"][0]["file"].get<std::string>(), testing::EndsWith("tests/targets/target.h"));
  EXPECT_THAT(results.text, testing::HasSubstr("__asm__ volatile(\"imul"));
}

Results profile_known_usage() {
  Child program({target("resources")});
  EXPECT_EQ(program.read_line(), "ready");
  Profiler profiler({program.pid_text()});
  profiler.wait_until_attached();
  program.send();
  EXPECT_EQ(program.read_line(), "ready");
  return profiler.interrupt();
}

TEST(Resources, MatchWhatTheTargetDid) {
  // Another program's calls can pause the counting. Such a run is repeated, since this wants the true count.
  Results results = profile_known_usage();
  for (int repeats = 0; repeats < 5 && results.json["resources"]["system_calls_estimated"]; ++repeats)
    results = profile_known_usage();

  const nlohmann::json& used = results.json["resources"];
  EXPECT_NEAR(used["resident_bytes"], 42 << 20, 2 << 20);
  EXPECT_NEAR(used["minor_faults"], 10240, 100);
  EXPECT_NEAR(used["written_bytes"], 500 << 20, 100);
  EXPECT_EQ(used["write_calls"], 501);
  EXPECT_EQ(used["disk_written_bytes"], 0);
  if (used["system_calls"].is_null()) {
    EXPECT_THAT(results.errors, testing::HasSubstr("only read and write calls are counted"));
  } else {
    EXPECT_NEAR(used["system_calls"], 1500, 10);
  }
  EXPECT_THAT(results.text, testing::ContainsRegex("sleeping .*read, called by meet_test"));
}

TEST(Resources, NeverPassOffAnEstimateAsACountBesideAProgramThatMakesManyCalls) {
  if (!bpf_loads()) GTEST_SKIP() << "counting system calls needs BPF";
  const Child neighbour({"dd", "if=/dev/zero", "of=/dev/null", "bs=1"});
  const nlohmann::json used = profile_known_usage().json["resources"];
  // Of the 1,500, the writes are always known.
  if (used["system_calls_estimated"])
    EXPECT_GE(used["system_calls"], 501);
  else
    EXPECT_NEAR(used["system_calls"], 1500, 10);
}

}  // namespace
}  // namespace rsvp::test
