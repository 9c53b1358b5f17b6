#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/every_report.h"
#include "support/run_story.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

Report report_with_command_line(Snapshot snapshot, const std::string& command_line) {
  snapshot.processes.edit(2).command_line = command_line;
  return {snapshot, {}, report_on({}).read_source, nullptr, CommandLines::Include};
}

TEST(RunPathReports, TextListsProgramsAndSteps) {
  RunStory story("make", {});
  play_build(story);
  const std::string command = "/usr/lib/cc1plus -quiet -" + std::string(200, 'I') + " b.cpp -O2 -o b.s";
  const std::string text = text_report(report_with_command_line(story.finish(), command));
  EXPECT_THAT(text, HasSubstr("\nCritical path of the run\n  5.7 s through 4 processes: 5.2 s running, "));
  EXPECT_THAT(text, HasSubstr("73.3%    4.2 s  cc1plus  running, mostly in parse_expr\n"));
  EXPECT_THAT(text, testing::ContainsRegex("at 0.10 s    4.2 s  cc1plus .PID 1002.  running, mostly in "
                                           "parse_expr\n +cc1plus … b.cpp … b.s\n"));
}

TEST(RunPathReports, JsonHasEveryStep) {
  RunStory story("make", {.knows_wakers = false});
  play_build(story);
  const auto path = nlohmann::json::parse(json_report(report_on(story.finish()))).at("critical_path");
  EXPECT_EQ(path.at("ms"), 5731);
  EXPECT_EQ(path.at("waiting_ms"), 400);
  EXPECT_EQ(path.at("inferred_links"), 3);
  EXPECT_EQ(path.at("complete"), true);
  EXPECT_EQ(path.at("programs").at(0).at("name"), "cc1plus");
  ASSERT_EQ(path.at("steps").size(), 4U);
  const auto& step = path.at("steps").at(1);
  EXPECT_EQ(step.at("pid"), 1002);
  EXPECT_EQ(step.at("process"), "cc1plus");
  EXPECT_EQ(step.at("start_ms"), 100);
  EXPECT_EQ(step.at("running_ms"), 4200);
  EXPECT_EQ(step.at("stack").back(), "parse_expr");
  EXPECT_TRUE(step.at("command_line").is_null());
  EXPECT_EQ(path.at("steps").at(3).at("longest_wait").at("wait"), "disk");
}

TEST(RunPathReports, HtmlKeepsACommandLineAsText) {
  RunStory story("make", {});
  play_build(story);
  const std::string page = html_report(report_with_command_line(story.finish(), "cc <script>b"));
  EXPECT_THAT(page, HasSubstr("<section id='critical-path'>"));
  EXPECT_THAT(page, HasSubstr("cc1plus (PID 1002)"));
  EXPECT_THAT(page, HasSubstr("cc &lt;script&gt;b"));
}

TEST(RunPathReports, OneProcessHasItOnlyInJson) {
  RunStory story("game", {});
  const Report report = report_on(story.pass(1s).finish());
  EXPECT_THAT(text_report(report), Not(HasSubstr("Critical path of the run")));
  EXPECT_THAT(html_report(report), Not(HasSubstr("id='critical-path'")));
  EXPECT_EQ(nlohmann::json::parse(json_report(report)).at("critical_path").at("running_ms"), 1000);
}

TEST(RunPathReports, ARecordingReadsTheSame) {
  RunStory story("make", {.keeps_events = true});
  play_build(story);
  const Snapshot live = story.finish();
  const Snapshot read = snapshot_of(open_recording(recording_of(story.events())), kWholeRunLimits);
  ASSERT_TRUE(read.whole_run);
  EXPECT_EQ(json_report(report_on(read)), json_report(report_on(live)));
}

TEST(RunPathReports, AnEpisodesStepsSayWhoseTheyAre) {
  RunStory story("shell", {.is_launched = false});
  story.add(TransactionBegan{TransactionSource::Markers, {1}, RunStory::kRoot, "prompt"}).pass(10ms);
  const ThreadId git = story.fork(RunStory::kRoot, "git", "main;refresh_index");
  story.blocks(RunStory::kRoot, WaitKind::Other, "main;libc.so!wait4").pass(90ms).exits(git, RunStory::kRoot);
  story.pass(10ms).add(TransactionEnded{TransactionSource::Markers, {1}, RunStory::kRoot});
  const Report report = report_on(story.finish());
  EXPECT_THAT(text_report(report), HasSubstr("10 ms  shell           running in main\n"));
  EXPECT_THAT(text_report(report), HasSubstr("90 ms  git (PID 1001)  running in refresh_index\n"));
  EXPECT_THAT(html_report(report), HasSubstr("<li>shell<li>git (PID 1001)"));
  const auto json = nlohmann::json::parse(json_report(report));
  const auto& step = json.at("transactions").at(0).at("outliers").at(0).at("critical_path").at(1);
  EXPECT_EQ(step.at("pid"), 1001);
  EXPECT_EQ(step.at("process"), "git");
  EXPECT_TRUE(json.at("critical_path").is_null());
}

}  // namespace
}  // namespace rsvp::test
