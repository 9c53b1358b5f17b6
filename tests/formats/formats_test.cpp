#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "formats/report.h"
#include "support/story.h"

namespace rsvp {
namespace {

using test::Story;
using testing::AllOf;
using testing::HasSubstr;

Report report_of(const Story& story, Query query = {}) {
  return {story.snapshot(), std::move(query), [](const std::string& /*path*/, const Module& /*module*/) {
            return std::make_shared<SourceText>(SourceText{{"first();", "  second();"}});
          }};
}

Story small_run() {
  Story story;
  story.samples(6, "main@1;draw@2+clamp@1")
      .samples(3, "main@1;draw@2")
      .samples(1, "libc.so!read", "loader", StackEnd::NoUnwindData);
  story.add(SamplesLost{2, LossReason::KernelBuffer}).add(TargetExited{{.code = 3}});
  return story;
}

TEST(Folded, HasALinePerStackWithInlinedFunctions) {
  EXPECT_EQ(folded_report(report_of(small_run())), "[incomplete];read 1\nmain;draw 3\nmain;draw;clamp 6\n");
}

TEST(Folded, JoinsFunctionsThatShareAShortName) {
  Story story;
  story.samples(1, "main;a.so!run").samples(2, "main;b.so!run");
  EXPECT_EQ(folded_report(report_of(story)), "main;run 3\n");
}

TEST(Json, HasThePromisedKeys) {
  const auto json = nlohmann::json::parse(json_report(report_of(small_run())));
  EXPECT_EQ(json["format"], 1);
  EXPECT_EQ(json["target"], R"({"pid": 4242, "path": "/opt/game", "arch": "x86-64"})"_json);
  for (const auto& [key, value] :
       std::map<std::string, int>{{"rate_hz", 1000}, {"samples", 10}, {"lost", 2}, {"incomplete", 1}}) {
    EXPECT_EQ(json["sampling"][key], value) << key;
  }
  EXPECT_EQ(json["sampling"]["sampler"], "perf");
  EXPECT_EQ(json["functions"][1],
            R"json({"name": "draw", "full_name": "draw(int)", "module": "game", "self": 3, "total": 9,
                                      "lines": [{"file": "/src/draw.cpp", "line": 2, "self": 3}]})json"_json);
  EXPECT_EQ(json["threads"][1], R"({"tid": 4243, "name": "loader", "samples": 1, "count": 1})"_json);
  EXPECT_TRUE(json.at("frames").is_null());
  EXPECT_EQ(json["transactions"], nlohmann::json::array());
  EXPECT_EQ(json["exit"], R"({"code": 3, "signal": null, "stack": [], "path": []})"_json);
}

TEST(Json, StaysValidWhateverThePathsHold) {
  Story story;
  story.add(TargetFound{{.pid = {1}, .path = "/\xff\"\n"}}).samples(1, "f\xfe@1");
  const auto json = nlohmann::json::parse(json_report(report_of(story)));
  EXPECT_EQ(json["target"]["path"], R"(/\xff"\x0a)");
  EXPECT_EQ(json["functions"][0]["lines"][0]["file"], R"(/src/f\xfe.cpp)");
}

TEST(Text, HasTheSummaryTreesLinesAndWarnings) {
  EXPECT_THAT(
      text_report(report_of(small_run(), {.merged_names = {"clamp"}})),
      AllOf(HasSubstr("rsvp - /opt/game (PID 4242, x86-64)\nThe target exited with code 3."),
            HasSubstr("Merged into its callers: clamp"),
            HasSubstr("Warning: 10.0% of the stacks are incomplete"), HasSubstr("Warning: 2 samples lost"),
            testing::ContainsRegex("9 +90.0% +90.0% +draw +game"),
            testing::ContainsRegex("33.3% +draw.cpp:2 +second"),
            HasSubstr("no line information in libc.so")));
}

TEST(Text, SaysWhyARunHasNoSamples) {
  EXPECT_THAT(text_report(report_of(Story())), HasSubstr("No samples"));
}

}  // namespace
}  // namespace rsvp
