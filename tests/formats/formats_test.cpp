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
  story.add(SamplesLost{2, LossReason::KernelBuffer}).add(ProcessExited{{.code = 3}});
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
            R"json({"name": "draw", "full_name": "draw(int)", "module": "game", "language": "native",
                   "self": 3, "total": 9,
                   "self_ms": 3, "total_ms": 9,
                                      "lines": [{"file": "/src/draw.cpp", "line": 2, "self": 3}]})json"_json);
  EXPECT_EQ(
      json["threads"][1],
      R"({"tid": 4243, "name": "loader", "samples": 1, "count": 1, "pid": 4242, "process": "game"})"_json);
  EXPECT_TRUE(json.at("frames").is_null());
  EXPECT_EQ(json["transactions"], nlohmann::json::array());
  EXPECT_EQ(json["exit"], R"({"code": 3, "signal": null, "stack": [], "addresses": [], "path": []})"_json);
}

TEST(Json, StaysValidWhateverThePathsHold) {
  Story story;
  story.add(ProcessFound{{.pid = {1}, .path = "/\xff\"\n"}}).samples(1, "f\xfe@1");
  const auto json = nlohmann::json::parse(json_report(report_of(story)));
  EXPECT_EQ(json["target"]["path"], R"(/\xff"\x0a)");
  EXPECT_EQ(json["functions"][0]["lines"][0]["file"], R"(/src/f\xfe.cpp)");
}

TEST(Text, NamesOnlyTheUsersOwnMergesBesideOnlyOwnCode) {
  Story story;
  story.samples(1, "main;clamp;libc.so!memcpy");
  EXPECT_THAT(text_report(report_of(story, {.merged_names = {"clamp"}, .only_own_code = true})),
              AllOf(HasSubstr("Only the program's own code"), HasSubstr("Merged into its callers: clamp"),
                    testing::Not(HasSubstr("Merged into its callers: memcpy"))));
}

TEST(Text, HasTheSummaryTreesLinesAndWarnings) {
  EXPECT_THAT(
      text_report(report_of(small_run(), {.merged_names = {"clamp"}})),
      AllOf(HasSubstr("rsvp - /opt/game (PID 4242, x86-64)\nThe target exited with code 3."),
            HasSubstr("Merged into its callers: clamp"),
            testing::Not(HasSubstr("of the stacks are incomplete")), HasSubstr("Warning: 2 samples lost"),
            testing::ContainsRegex("9 +90.0% +90.0% +draw +game"),
            testing::ContainsRegex("33.3% +draw.cpp:2 +second"),
            HasSubstr("no line information in libc.so")));
}

TEST(Text, BlamesTheBuildForMissingLinesOnlyOnceDebugDataIsRead) {
  Story story;
  story.samples(1, "main");
  const ModuleId game = story.snapshot()[story.function("main")].module;
  Module unread = story.snapshot()[game];
  unread.awaits_debug_data = true;
  story.add(ModuleFound{game, unread});
  EXPECT_THAT(text_report(report_of(story)), AllOf(HasSubstr("no lines yet"), testing::Not(HasSubstr("-g"))));
  story.add(DebugDataRead{game});
  EXPECT_THAT(text_report(report_of(story)), HasSubstr("no line information in game: build it with -g"));
}

TEST(Text, SaysWhyARunHasNoSamples) {
  EXPECT_THAT(text_report(report_of(Story())), HasSubstr("No samples"));
}

using namespace std::chrono_literals;

Story traced_run(const FrameRules& rules = {}) {
  Story story({}, rules);
  story.add(WaitTracingChanged{{WaitTracing::Source::Stacks, true}}).switches("main", Activity::Running);
  story.blocks("loader", WaitKind::Lock, "serve;libc.so!sem_wait");
  return story;
}

void wait_for_loader(Story& story, int ms) {
  story.samples(2, "main;draw")
      .wakes("loader", "main")
      .blocks("main", WaitKind::Lock, "main;fetch;libc.so!sem_wait");
  story.samples(ms, "?1a40", "loader")
      .wakes("main", "loader")
      .blocks("loader", WaitKind::Lock, "serve;libc.so!sem_wait");
  story.samples(2, "main;draw");
}

Story stuttering_run() {
  Story story = traced_run({.target = 10ms});
  story.add(FrameSourceChanged{{FrameSource::Kind::Presentation, "glXSwapBuffers", "uprobe"}}).frame();
  for (int i = 0; i < 7; ++i) story.samples(10, "main;draw").frame();
  story.add(SceneBegan{"boss"}).samples(10, "main;draw").frame();
  wait_for_loader(story, 76);
  story.frame().finish();
  return story;
}

TEST(Json, HasFramesScenesAndHitches) {
  const auto frames = nlohmann::json::parse(json_report(report_of(stuttering_run()))).at("frames");
  const auto expected =
      R"({"source": "glXSwapBuffers", "count": 10, "expected_ms": 10, "dropped": 7, "small_drops": 7,
      "large_drops": 1.75, "slow": 1, "frozen": 0, "longest_ms": 80, "fps": 56.25, "between_small_drops_ms": 22.857})"_json;
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(frames.at(key), value) << key;
  EXPECT_EQ(frames["scenes"][0]["name"], "boss");
  EXPECT_EQ(frames["scenes"][0]["share"], 0.2);
  EXPECT_EQ(frames["groups"][0]["summary"], "1 hitch from ?1a40");

  const auto& hitch = frames["hitches"][0];
  EXPECT_EQ(hitch["start_ms"], 80);
  EXPECT_EQ(hitch["ms"], 80);
  EXPECT_EQ(hitch["dropped"], 7);
  EXPECT_EQ(hitch["cause"], "80 ms (expected 10): waited 76 ms for loader, which was in ?1a40");
  EXPECT_THAT(hitch["addresses"][0].get<std::string>(), testing::MatchesRegex("game:0x[0-9a-f]+"));
  ASSERT_EQ(hitch["critical_path"].size(), 3);
  const auto step =
      R"({"thread": "loader", "state": "running", "ms": 76, "stack": ["?1a40"], "link": "woken"})"_json;
  for (const auto& [key, value] : step.items()) EXPECT_EQ(hitch["critical_path"][1].at(key), value) << key;
}

TEST(Text, HasFramesScenesAndHitches) {
  EXPECT_THAT(
      text_report(report_of(stuttering_run())),
      AllOf(HasSubstr("Frames: 10 from glXSwapBuffers (uprobe)"),
            HasSubstr("Large drops  1.75, one every 91 ms"), testing::ContainsRegex("2 +20.0% .* boss"),
            HasSubstr("1 hitch from ?1a40: 7 frames dropped"),
            HasSubstr("at 0.08 s  80 ms (expected 10): waited 76 ms for loader"), HasSubstr("game:0x")));
}

TEST(Text, SaysWhichHitchOrStepItIsOf) {
  Story story = stuttering_run();
  const EpisodeId hitch = story.snapshot().frames.hitches.at(0).episode->id;
  EXPECT_THAT(text_report(report_of(story, {.scope = {Scope::Kind::Episode, hitch}})),
              AllOf(HasSubstr("80 samples from 0.08 s to 0.16 s"),
                    HasSubstr("Only the hitch at 0.08 s: 80 ms (expected 10): waited 76 ms for loader"),
                    HasSubstr("The rest of this report covers the whole run.\n\nFrames: 10")));
  EXPECT_THAT(
      text_report(report_of(story, {.scope = {Scope::Kind::Step, hitch, 1}})),
      AllOf(HasSubstr("Only step 2 of the hitch at 0.08 s, both running and waiting: 76 ms, loader running"),
            HasSubstr("Ranked by time spent running or waiting")));
  EXPECT_THAT(text_report(report_of(
                  story, {.only_thread = story.thread("loader"), .scope = {Scope::Kind::AllHitches}})),
              AllOf(HasSubstr("76 samples in hitches"), HasSubstr("Only thread: loader")));
}

TEST(Text, OfARangeHasTheResourcesOfThatTime) {
  Story story;
  const Timestamp start = story.now();
  Resources used{.resident_bytes = 10 << 20};
  for (int i = 0; i < 30; ++i) {
    story.add(ResourcesRead{used}).samples(100, "main;draw");
    if (i != 10) continue;
    used.resident_bytes += 60 << 20;
    used.cpu_time += 100ms;
  }
  EXPECT_THAT(text_report(report_of(story, {.after = start + 1s, .until = start + 1200ms})),
              AllOf(HasSubstr("200 samples from 1.00 s to 1.20 s"),
                    HasSubstr("measured from 1.00 s to 1.20 s\n  CPU     50% of one core"),
                    HasSubstr("a change of +60 MB; the peak was 70 MB"),
                    HasSubstr("over 2.9 s\n  CPU     3% of one core")));
}

TEST(Reports, HaveTransactionsAndTheirOutliers) {
  Story story = traced_run();
  for (std::uint64_t i = 0; i < 40; ++i) {
    story.add(TransactionBegan{TransactionSource::Markers, {i}, story.thread("main"), "open"});
    wait_for_loader(story, i == 30 ? 60 : 6);
    story.add(TransactionEnded{TransactionSource::Markers, {i}, story.thread("main")}).add(CaughtUp{});
  }
  const Report report = report_of(story.finish());
  const auto kind = nlohmann::json::parse(json_report(report)).at("transactions").at(0);
  EXPECT_EQ(kind["name"], "open");
  EXPECT_EQ(kind["count"], 40);
  EXPECT_NEAR(kind["median_ms"], 10, 0.1);
  EXPECT_NEAR(kind["p99_ms"], 64, 0.6);
  EXPECT_EQ(kind["paths"][0]["share"], 1);
  EXPECT_EQ(kind["most_varying_step"]["thread"], "loader");
  EXPECT_EQ(kind["outliers"][0]["ms"], 64);
  EXPECT_EQ(kind["outliers"][0]["critical_path"].size(), 3);
  EXPECT_THAT(text_report(report), AllOf(HasSubstr("Transaction open: 40"), HasSubstr("comes from loader"),
                                         HasSubstr("64 ms (expected 10): waited 60 ms for loader")));
}

TEST(Reports, HaveTheStackAndPathOfACrash) {
  Story story = traced_run();
  story.samples(5, "main;submit").wakes("loader", "main").samples(5, "serve;parse@7", "loader");
  story.add(ThreadFailed{story.thread("loader"), story.stack("serve;parse@7")}).finish();
  const Report report = report_of(story.add(ProcessExited{{.signal = 11, .signal_name = "SIGSEGV"}}));
  const auto exit = nlohmann::json::parse(json_report(report)).at("exit");
  EXPECT_EQ(exit["stack"], R"(["serve", "parse"])"_json);
  EXPECT_EQ(exit["path"].front()["thread"], "main");
  EXPECT_EQ(exit["path"].back()["thread"], "loader");
  EXPECT_THAT(text_report(report),
              AllOf(HasSubstr("Failure on thread loader"), testing::ContainsRegex("parse +parse.cpp:7"),
                    HasSubstr("What led to it"), HasSubstr("5 ms  loader  running in parse")));
}

TEST(Reports, SayWhatAWaitCountsAs) {
  Story story = traced_run();
  story.samples(5, "main;draw").blocks("main", WaitKind::Disk, "main;libc.so!read").wait(30ms).wakes("main");
  const Report report =
      report_of(story.samples(1, "main;draw").finish(), {.threads = {"main"}, .mode = Mode::Wait});
  const auto json = nlohmann::json::parse(json_report(report));
  EXPECT_EQ(json["sampling"]["mode"], "wait");
  EXPECT_EQ(json["waits"]["ms_by_kind"]["disk"], 30);
  EXPECT_EQ(folded_report(report), "main;read 30\n");
  EXPECT_THAT(text_report(report),
              AllOf(HasSubstr("Profile, in samples of 1 ms of waiting"), HasSubstr("30 ms  100.0%  disk")));
}

}  // namespace
}  // namespace rsvp
