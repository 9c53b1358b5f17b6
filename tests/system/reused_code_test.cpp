#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

FOR_EACH_SAMPLER(ReusedCode);

// A sample from the moment of a change may be given both names, but never the wrong one alone.
void expect_each_generated_function(const Results& results) {
  for (int number = 0; number < 10; ++number) {
    const bool is_even = number % 2 == 0;
    const std::string name = (is_even ? "even" : "odd") + std::to_string(number);
    EXPECT_NEAR(results.share(";" + name + ";leaf;"), 0.1, 0.04) << results;
    EXPECT_EQ(results.count((is_even ? ";calls_odd;" : ";calls_even;") + name + ";"), 0) << results;
  }
}

TEST_P(ReusedCode, IsNamedByWhenItsPerfMapListedIt) {
  const Results results = profile_launch(GetParam(), {target("reuses_code")});
  remove_perf_map(results.json["target"]["pid"]);
  expect_each_generated_function(results);
}

TEST_P(ReusedCode, IsNamedByAJitdumpThatIsWrittenAtExit) {
  const Scratch scratch;
  expect_each_generated_function(profile_launch(GetParam(), {target("reuses_code"), scratch.path()}));
}

TEST_P(ReusedCode, OfNodeIsNamedByItsJitdump) {
  if (Child({"node", "--version"}).wait() != 0) GTEST_SKIP() << "node is not installed";
  const Scratch scratch;
  const Results results =
      profile_launch(GetParam(), {"node", "--perf-prof", RSVP_TARGET_SOURCES "/languages/hot.js"},
                     {.directory = scratch.path()});
  EXPECT_GT(results.share(";_start;*;hotLoop;"), 0.5) << results;
}

void expect_both_builds(const std::string& sampler, const std::string& first, const std::string& second) {
  const Scratch scratch;
  const Results results =
      profile_launch(sampler, {target("overwrites_plugin"), first, second, scratch.path() / "plugin.so"});
  ASSERT_EQ(results.json["exit"]["code"], 0);
  EXPECT_EQ(results.count(";host_first;*;second_work;") + results.count(";host_second;*;first_work;"), 0)
      << results;
  EXPECT_GT(results.share(";host_first;*;first_work;"), 0.3) << results;
  EXPECT_GT(results.share(";host_second;*;second_work;"), 0.3) << results;
}

TEST_P(ReusedCode, OfAPluginThatIsOverwrittenKeepsEachBuildsNames) {
  expect_both_builds(GetParam(), target("libplugin_first.so"), target("libplugin_second.so"));
}

TEST_P(ReusedCode, OfAPluginWithoutABuildIdKeepsEachBuildsNames) {
  const Scratch scratch;
  const std::string first = scratch.copy(target("libplugin_first.so"));
  const std::string second = scratch.copy(target("libplugin_second.so"));
  for (const std::string& build : {first, second})
    ASSERT_EQ(Child({"objcopy", "--strip-debug", "-R", ".note.gnu.build-id", build}).wait(), 0);
  expect_both_builds(GetParam(), first, second);
}

TEST_P(ReusedCode, OfAPluginThatIsOnlyTouchedKeepsItsNames) {
  const Scratch scratch;
  const Results results =
      profile_launch(GetParam(), {target("touches_plugin"), scratch.copy(target("libplugin_first.so"))});
  ASSERT_EQ(results.json["exit"]["code"], 0);
  EXPECT_GT(results.share(";main;*;first_work;"), 0.8) << results;
}

}  // namespace
}  // namespace rsvp::test
