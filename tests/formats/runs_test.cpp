#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "analysis/frame_story.h"
#include "formats/recording/recent_recording.h"
#include "formats/runs_report.h"
#include "support/every_report.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct PlayedRun {
  std::string host;
  std::string kernel = "Linux 6.1";
  double frame_ms = 16;
  std::vector<std::pair<std::string, int>> stutters;
};

RunsReport report_of(const std::vector<PlayedRun>& played) {
  RunSet runs;
  for (const PlayedRun& run : played) {
    FrameStory story;
    story.add(OriginRead{{1'700'000'000s, run.host, run.kernel}});
    story.play(40, run.frame_ms);
    for (const auto& [function, ms] : run.stutters)
      story.usual_work().work(ms, "main;run;tick;" + function).end_frame().play(40, run.frame_ms);
    runs.add(fmt::format("run{}.rsvp", runs.rows().size()), story.finish().snapshot(), {});
  }
  return {runs, {}, 0};
}

TEST(ManyRuns, RankCausesByAllTheyCostAndPoolTheFrames) {
  const RunsReport report = report_of({{.host = "a", .stutters = {{"load", 162}, {"save", 62}}},
                                       {.host = "b", .stutters = {{"save", 82}, {"save", 62}}},
                                       {.host = "c"}});
  const auto json = nlohmann::json::parse(json_runs_report(report));
  EXPECT_EQ(json["causes"][0]["name"], "save");
  EXPECT_EQ(json["causes"][0]["lost_ms"], 170);
  EXPECT_EQ(json["causes"][0]["count"], 3);
  EXPECT_EQ(json["causes"][0]["runs"], 2);
  EXPECT_EQ(json["causes"][0]["worst"]["file"], "run1.rsvp");
  EXPECT_EQ(json["causes"][1]["lost_ms"], 150);
  EXPECT_EQ(json["frames"],
            R"({"count": 284, "median_ms": 16, "p95_ms": 16, "p99_ms": 66, "longest_ms": 166})"_json);
  EXPECT_EQ(json["runs"][2]["origin"]["host"], "c");
  EXPECT_THAT(text_runs_report(report),
              HasSubstr("170 ms  save: 3 delays of frames, recorded in 2 of 3 runs"));
}

TEST(ManyRuns, TakeWhatAWatchHasCountedWhereThatIsMore) {
  RunSet runs = report_of({{.host = "a", .stutters = {{"rare", 512}, {"often", 62}}}}).runs;
  runs.add_counted({"kind hitch", "often", 150, 9s});
  runs.add_counted({"kind hitch", "rare", 1, 499ms});
  EXPECT_EQ(runs.causes().at(0).sum.count, 150U);
  EXPECT_EQ(runs.causes().at(1).sum.lost, 500ms);
}

TEST(ManyRuns, NameWhatTheSlowOnesShareAndNotWhatDiffersInEach) {
  std::vector<PlayedRun> runs;
  runs.reserve(12);
  for (int i = 0; i < 12; ++i)
    runs.push_back({fmt::format("host{}", i), i % 3 == 0 ? "Linux 5.10" : "Linux 6.1",
                    (i % 3 == 0 ? 30 : 16) + i * 0.2});
  EXPECT_THAT(text_runs_report(report_of(runs)),
              AllOf(HasSubstr("The 4 runs with kernel Linux 5.10 are slower: a median p99 frame of 30.9 ms, "
                              "against 17.2 ms in the other 8.\n"),
                    Not(HasSubstr("with host")), Not(HasSubstr("the very same runs"))));
}

TEST(ManyRuns, SayWhenTraitsGoTogetherOrChanceCouldExplainThem) {
  const PlayedRun slow{"old-box", "Linux 5.10", 30};
  const PlayedRun quick{"new-box"};
  EXPECT_THAT(text_runs_report(report_of({slow, slow, quick, quick})),
              AllOf(HasSubstr("with host old-box are slower"), HasSubstr("may be chance"),
                    HasSubstr("kernel Linux 5.10, which the very same runs have")));
  EXPECT_THAT(text_runs_report(report_of({{"a", "k", 30}, {"a", "k", 16}, {"b", "k", 30}, {"b", "k", 16}})),
              HasSubstr("No build, host, CPU count or kernel is known to set slow runs apart"));
}

TEST(ManyRuns, KeepNamesAsText) {
  const std::string hostile = "<img src=x>\x1b[2J{}";
  const RunsReport report =
      report_of({{hostile, hostile, 30, {{"<img>", 100}}}, {hostile, hostile, 30}, {"b"}, {"b"}});
  EXPECT_THAT(html_runs_report(report), AllOf(Not(HasSubstr("<img")), HasSubstr("&lt;img src=x")));
  EXPECT_THAT(text_runs_report(report) + json_runs_report(report), Not(HasSubstr("\x1b")));
}

TEST(Origins, OfARecordingThatLacksItsStartHaveTheDateOfWhatIsLeft) {
  RecentRecording recent({}, {.old_bytes = 0, .span = 10s, .part_span = 1s});
  const Timestamp start(100s);
  recent.add({{start, ProcessFound{}}, {start + 1ms, OriginRead{{1'700'000'000'001ms, "box"}}}});
  for (int second = 1; second <= 60; ++second) recent.add({{start + second * 1s, CaughtUp{}}});
  const Snapshot snapshot = snapshot_of(open_recording(recent.copy().bytes));
  EXPECT_EQ(snapshot.start, start + 49s);
  EXPECT_EQ(snapshot.origin.value_or(Origin{}).since_1970, 1'700'000'049s);
}

}  // namespace
}  // namespace rsvp::test
