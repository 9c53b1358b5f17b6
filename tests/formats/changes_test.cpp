#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "formats/format_1_run.h"
#include "support/every_report.h"
#include "support/story.h"

namespace rsvp::test {
namespace {

Snapshot run_with_draws(int draws, int updates) {
  Story story;
  return story.samples(draws, "main;draw")
      .samples(updates, "main;update")
      .samples(1000 - draws - updates, "main;mix")
      .snapshot();
}

Snapshot first_run() {
  History history;
  history.add(format_1_events());
  return history.snapshot();
}

TEST(Changes, AreListedWithNoiseMarked) {
  const PinnedProfile baseline{"old.rsvp", run_with_draws(200, 300)};
  const Report report = report_on(run_with_draws(500, 310), {}, &baseline);
  EXPECT_THAT(
      text_report(report),
      testing::AllOf(testing::HasSubstr("Change from old.rsvp (1,000 samples)"),
                     testing::HasSubstr("500 ms  200 ms    +300 ms  500 ms  200 ms    +300 ms  draw"),
                     testing::HasSubstr("310 ms  300 ms  ~+10.0 ms  310 ms  300 ms  ~+10.0 ms  update")));
  const auto json = nlohmann::json::parse(json_report(report))["baseline"];
  EXPECT_EQ(json["samples"], 1000);
  EXPECT_EQ(json["functions"][0]["name"], "mix");
  EXPECT_EQ(json["functions"][0]["self"],
            R"({"before": 0.5, "now": 0.19, "change": -0.31, "noise": false})"_json);
  EXPECT_EQ(json["functions"][2]["self"]["noise"], true);
  EXPECT_EQ(json["per"], "second");
  ASSERT_EQ(json["changes"].size(), 2U);
  EXPECT_EQ(json["changes"][1]["self_ms"],
            R"({"before": 200, "now": 500, "change": 300, "noise": false, "percent": 150})"_json);
}

TEST(Changes, AnEmptyOrCutBaselineIsWarnedOf) {
  const PinnedProfile baseline{
      "old.rsvp", Story().add(Warning{"uncoded", Topic::Recording, {"it is cut short"}}).snapshot()};
  EXPECT_THAT(text_report(report_on(run_with_draws(1, 1), {}, &baseline)),
              testing::AllOf(testing::HasSubstr("the baseline: it is cut short"),
                             testing::HasSubstr("nothing to compare with")));
}

TEST(Changes, OfARecordingFollowTheChoiceOfThreadsByName) {
  Story before;
  before.samples(300, "load", "loader").samples(100, "draw").samples(50, "mix", "audio");
  Story now;
  now.samples(10, "draw").samples(30, "load", "loader");
  const PinnedProfile baseline{"old.rsvp", before.snapshot(), {}, true};
  const auto compared_with = [&](const Query& query) {
    return report_on(now.snapshot(), query, &baseline).comparison->baseline_total.samples;
  };
  EXPECT_EQ(compared_with({}), 450U);
  EXPECT_EQ(compared_with({.threads = {"loader"}}), 300U);
  EXPECT_EQ(compared_with({.only_thread = now.thread("loader")}), 300U);
  EXPECT_EQ(compared_with({.excluded_threads = {now.thread("loader")}}), 150U);
}

TEST(MemoryReports, CountPageFaultsAndGiveNoTimes) {
  const Report report = report_on(first_run(), {.mode = Mode::Memory});
  EXPECT_EQ(folded_report(report), "[incomplete];load 3\n[no stack] 5\nload 256\n");
  EXPECT_THAT(text_report(report), testing::AllOf(testing::HasSubstr("264 page faults in"),
                                                  testing::HasSubstr("Profile, in page faults"),
                                                  testing::HasSubstr("259 page faults in its own code")));
  const auto json = nlohmann::json::parse(json_report(report));
  EXPECT_EQ(json["sampling"]["unit"], "one page fault");
  EXPECT_EQ(json["functions"][0]["self"], 259);
  EXPECT_TRUE(json["functions"][0].at("self_ms").is_null());
}

TEST(KernelReports, ShowKernelFramesOnlyWhenAsked) {
  EXPECT_THAT(folded_report(report_on(first_run())), testing::HasSubstr("main;draw;clamp 600\n"));
  EXPECT_THAT(folded_report(report_on(first_run(), {.with_kernel_frames = true})),
              testing::HasSubstr("main;draw;clamp 540\nmain;draw;clamp;clear_page 60\n"));
}

}  // namespace
}  // namespace rsvp::test
