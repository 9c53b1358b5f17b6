#include <csignal>
#include <map>

#include "system/support/probing.h"

namespace rsvp::test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::HasSubstr;
using testing::Key;
using testing::UnorderedElementsAre;

class OpenCalls : public EachWayToProbe {
 protected:
  // By the names of their threads.
  std::map<std::string, json> open_calls_of_hung_program(bool is_killed) {
    Child program({target("hangs")}, user());
    EXPECT_EQ(program.read_line(), "ready");
    Profiler rsvp(sampler() + Command{"--transaction", "serve", program.pid_text()}, user());
    rsvp.wait_until_attached();
    program.send();
    EXPECT_EQ(program.read_line(), "hung");
    if (is_killed) kill(program.pid(), SIGKILL);
    results = is_killed ? rsvp.finish() : rsvp.interrupt();
    std::map<std::string, json> calls;
    for (const json& call : results.json.at("transactions").at(0).at("open")) calls[call.at("thread")] = call;
    return calls;
  }

  Results results;
};
INSTANTIATE_TEST_SUITE_P(, OpenCalls, two_ways_to_probe(), name_of_way);

TEST_P(OpenCalls, AreThoseThatAThreadIsStillIn) {
  std::map<std::string, json> calls = open_calls_of_hung_program(false);
  ASSERT_THAT(calls, UnorderedElementsAre(Key("early"), Key("blocks"), Key("spins"), Key("tail_calls")))
      << results;
  EXPECT_EQ(calls["early"].at("began_earlier"), true);
  EXPECT_THAT(calls["blocks"].at("stack"), Contains("wait_for_ever"));
  EXPECT_THAT(calls["blocks"].at("cause").get<std::string>(), HasSubstr("wait_for_ever"));
  EXPECT_THAT(calls["spins"].at("stack"), Contains("spin_for_ever"));
  EXPECT_THAT(results.text, HasSubstr("serve has been open for at least"));
}

TEST_P(OpenCalls, AreStillReportedAfterTheHungProgramIsKilled) {
  EXPECT_THAT(open_calls_of_hung_program(true), Contains(Key("blocks"))) << results;
}

TEST_P(OpenCalls, HaveTheirWholeAgeInALaunchedProgram) {
  Profiler rsvp(sampler() + Command{"--transaction", "serve", "--", target("hangs")}, user());
  ASSERT_TRUE(eventually([&] {
    return (rsvp.process().output() + rsvp.process().errors()).find("hung\n") != std::string::npos;
  }));
  results = rsvp.interrupt();
  const json& open = results.json.at("transactions").at(0).at("open");
  EXPECT_EQ(open.size(), 4) << results;
  for (const json& call : open) EXPECT_EQ(call.at("began_earlier"), false) << results;
}

TEST_F(Probe, TimesARareFunctionThroughItsTailCallsThoughItsReturnSiteIsHot) {
  Profiler rsvp({"--transaction", "save", "--", target("commands")}, ordinary_user());
  const Results results = rsvp.finish();
  const json& save = results.json.at("transactions").at(0);
  EXPECT_EQ(save.at("count"), 5) << results;
  EXPECT_GE(save.at("median_ms"), 39.5) << results;
  EXPECT_THAT(results.json.at("warnings").dump(), testing::Not(HasSubstr("--transaction"))) << results;
}

TEST_F(Probe, TimesARareFunctionUpToItsTailCallIfAllThatFollowsIsHot) {
  Profiler rsvp({"--transaction", "tally", "--", target("commands"), "tally"}, ordinary_user());
  const Results results = rsvp.finish();
  const json& tally = results.json.at("transactions").at(0);
  // The first call shows where they return to, and may be over before that place has been tried.
  EXPECT_GE(tally.at("count"), 4) << results;
  EXPECT_EQ(tally.at("count").get<int>() + tally.at("unfinished").get<int>(), 5) << results;
  EXPECT_GE(tally.at("median_ms"), 19.5) << results;
  EXPECT_THAT(results.json.at("warning_codes"), Contains("function_timed_to_tail_call")) << results;
}

TEST_F(Probe, DoesNotShowATailCallAsOpenWhenItsEndCouldNotBeWatched) {
  Profiler rsvp({"--transaction", "save", "--", target("hot_after_tail_call")}, ordinary_user());
  ASSERT_TRUE(eventually([&] {
    return (rsvp.process().output() + rsvp.process().errors()).find("returned\n") != std::string::npos;
  }));
  const Results results = rsvp.interrupt();
  EXPECT_EQ(results.json.at("transactions").at(0).at("open_count"), 0) << results;
}

}  // namespace
}  // namespace rsvp::test
