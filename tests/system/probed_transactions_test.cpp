#include <map>
#include <set>
#include <sstream>

#include "system/support/probing.h"

namespace rsvp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using ProbedTransactions = EachWayToProbe;
INSTANTIATE_TEST_SUITE_P(, ProbedTransactions, two_ways_to_probe(), name_of_way);

// Each call that `handlers` has timed must have one transaction that begins and ends where it did. Returns
// how many others began.
std::size_t expect_timed_calls(EventLog& log, const std::set<std::string>& names) {
  std::map<std::string, PrintedEvent> open;
  std::vector<std::pair<PrintedEvent, double>> finished;
  for (const PrintedEvent& event : log.all()) {
    const std::string key = event.details.substr(0, event.details.find(' '));
    if (event.kind == "began") open[key] = event;
    if (event.kind == "ended") finished.emplace_back(open.at(key), event.ms);
  }
  std::size_t calls = 0;
  std::istringstream lines(log.process().errors());
  std::string name;
  for (std::array<double, 4> ms{}; lines >> name >> ms[0] >> ms[1] >> ms[2] >> ms[3];) {
    if (!names.contains(name)) continue;
    ++calls;
    const auto is_this_call = [&](const auto& span) {
      const auto& [began, end] = span;
      return began.details.ends_with(name) && ms[0] <= began.ms && began.ms <= ms[1] && ms[2] <= end &&
             end <= ms[3];
    };
    EXPECT_EQ(std::ranges::count_if(finished, is_this_call), 1) << name << " at " << ms[0];
  }
  EXPECT_GT(calls, 0);
  EXPECT_EQ(finished.size(), calls);
  return log.count("began") - finished.size();
}

TEST_P(ProbedTransactions, TimeTransactionsThroughRecursionFibersTailCallsExceptionsAndLongjmp) {
  EventLog log(sampler() + Command{"--transaction", "server::handle", "--transaction", "server::delegate",
                                   "--", target("handlers")},
               user());
  log.finish();
  EXPECT_EQ(expect_timed_calls(log, {"handle", "delegate"}), 3);
  EXPECT_THAT(log.details_of("warning"), IsEmpty());
}

TEST_F(Probe, WatchesTheTailCallOfAFunctionThatHasAllProbesToItself) {
  EventLog log({"--transaction", "server::delegate", "--", target("handlers")}, ordinary_user());
  log.finish();
  EXPECT_EQ(expect_timed_calls(log, {"delegate"}), 1);
}

TEST_F(Probe, RefusesTransactionsInGo) {
  if (!std::filesystem::exists(target("hot_go"))) GTEST_SKIP() << "Go is not installed";
  EventLog log({"--transaction", "main.main", "--", target("hot_go")}, {});
  log.finish();
  EXPECT_THAT(log.details_of("warning"), ElementsAre(HasSubstr("Go moves its stacks")));
  EXPECT_EQ(log.count("began"), 0);
}

TEST_P(ProbedTransactions, CountCallsFromALibrarysConstructor) {
  EventLog log(sampler() + Command{"--input-function", "library_tick", "--", target("ticks_in_library")},
               user());
  log.finish();
  EXPECT_EQ(log.details_of("input"), std::vector<std::string>(10, "library_tick"));
}

TEST_F(Probe, TakesNoCatchBlockForAReturn) {
  const Results results = Profiler({"--transaction", "relay", "--", target("retries")}).finish();
  EXPECT_EQ(results.json.at("transactions").at(0).at("count"), 6) << results;
  EXPECT_EQ(results.json.at("transactions").at(0).at("unfinished"), 2) << results;
}

TEST_F(Probe, CountsPressesButNoReleasesOrModifiersThatXkbcommonTranslates) {
  if (!std::filesystem::exists(target("translates_keys"))) GTEST_SKIP() << "xkbcommon is not installed";
  Child program({target("translates_keys")}, ordinary_user());
  ASSERT_EQ(program.read_line(), "ready");
  EventLog log({"--frame-function", "draw", program.pid_text()}, ordinary_user());
  log.wait_for_rounds();
  program.send();
  log.wait_for_rounds();
  for (const char* way : {"press", "release", "shift", "press", "release", "press"}) ask_target(program, way);
  log.interrupt();
  EXPECT_EQ(log.details_of("input"), std::vector<std::string>(3, "key press"));
}

}  // namespace
}  // namespace rsvp::test
