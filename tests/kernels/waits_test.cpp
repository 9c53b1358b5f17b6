#include "kernels/machine.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(Wakers, AreNamedForRoot) {
  const Scratch scratch;
  const Results results = profile_beside({target("wakes")}, {"-o", scratch / "run.trace.json"});
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json["waits"]["source"], "stacks");
  EXPECT_EQ(results.json["waits"]["knows_wakers"], true);

  const auto trace = nlohmann::json::parse(read_file(scratch / "run.trace.json"));
  std::map<std::string, std::string> wakers;
  for (const auto& event : trace.at("traceEvents")) {
    const auto details = event.value("args", nlohmann::json::object());
    const std::string place = details.value("in", "");
    wakers[place.substr(0, place.find(' '))] = details.value("ended by", "");
  }
  EXPECT_EQ(wakers["for_thread"], "poster");
  EXPECT_EQ(wakers["for_exit"], "ender");
  EXPECT_THAT(wakers["for_process"], testing::MatchesRegex(R"(wakes \(PID [0-9]+\))"));
}

// 30 naps of 30 ms, and as much work before each.
void expect_naps_and_work(const Results& results) {
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_NEAR(static_cast<double>(results.count(";main;nap;")) / kSamplesPerMillisecond, 900, 135) << results;
  // Samples also count the time for which the host holds the emulator up, and the program's clock does not.
  EXPECT_GT(static_cast<double>(results.count(";main;work;")) / kSamplesPerMillisecond, 765) << results;
}

TEST_P(EachUser, HasTheStacksOfALaunchedProgramsWaits) {
  expect_naps_and_work(
      Profiler(kLowRate + Command{"--mode", "wall", "--", target("shielded")}, user()).finish());
}

TEST(TimeNamespace, MovesNoWait) {
  // The kernel refuses an offset that would make the clock negative.
  for (const char* seconds : {"86400", "-1"}) {
    SCOPED_TRACE(seconds);
    const Command unshare{"unshare", "--time", "--monotonic", seconds, "--fork"};
    expect_naps_and_work(
        Profiler(kLowRate + Command{"--mode", "wall", "--", target("shielded")}, {}, unshare).finish());
  }
}

TEST(Yama, LogsOneRefusalAndLeavesTheProfileWhole) {
  const KernelSetting level = paranoid_level(2);
  take_kernel_log();
  const Results results =
      profile_beside({target("shielded")}, kLowRate + Command{"--mode", "wall"}, ordinary_user());
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_NEAR(static_cast<double>(results.count(";main;work;")) / kSamplesPerMillisecond, 900, 135)
      << results;
  EXPECT_THAT(results.errors,
              AllOf(HasSubstr("waits have no stacks: Yama"), HasSubstr("ptrace_scope is 1"),
                    HasSubstr("sudo"), HasSubstr("rsvp -- program"), Not(HasSubstr("--sampler"))));

  const std::string log = take_kernel_log();
  EXPECT_THAT(log, HasSubstr("ptrace attach of"));
  EXPECT_EQ(log.find("ptrace attach of"), log.rfind("ptrace attach of")) << log;
}

}  // namespace
}  // namespace rsvp::test
