#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(AdviceOnARealRun, DoesNotTellRootToUseSudo) {
  SKIP_UNLESS_ROOT("to be told nothing of sudo");
  const Command arguments{"--kernel", "--mode", "wall", "--sampler", "ptrace", "--", target("planted"), "10"};
  EXPECT_THAT(Profiler(arguments).finish().errors,
              AllOf(HasSubstr("use --sampler perf"), Not(HasSubstr("sudo"))));
  EXPECT_THAT(Profiler(arguments, {}, {"setpriv", "--bounding-set", "-sys_admin,-perfmon"}).finish().errors,
              AllOf(HasSubstr("--cap-add SYS_ADMIN"), Not(HasSubstr("sudo"))));
}

TEST(AdviceOnARealRun, GivesNodeItsOwnFlagUntilItIsUsed) {
  if (Child({"node", "--version"}).wait() != 0) GTEST_SKIP() << "node is not installed";
  const Scratch scratch;
  const std::string script = RSVP_TARGET_SOURCES "/languages/hot.js";
  EXPECT_THAT(profile_launch("auto", {"node", script}).errors,
              HasSubstr("start node with --perf-basic-prof"));
  const Results cured =
      profile_launch("auto", {"node", "--perf-basic-prof", script}, {.directory = scratch.path()});
  remove_perf_map(cured.json["target"]["pid"]);
  EXPECT_THAT(cured.errors, Not(HasSubstr("--perf-basic-prof")));
}

TEST(AdviceOnARealRun, KeepsTheNameOfMemoryModeOnlyWhereScriptsReadIt) {
  const Results results = Profiler({"--mode", "memory", "--", target("planted"), "5"}).finish();
  EXPECT_EQ(results.json["sampling"]["mode"], "memory");
  EXPECT_THAT(results.text, AllOf(HasSubstr("Mode: page faults."), HasSubstr("does not find leaks")));
}

}  // namespace
}  // namespace rsvp::test
