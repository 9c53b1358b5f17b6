#include "app/cli/command_line.h"

#include <gmock/gmock.h>

namespace rsvp {
namespace {

using namespace std::chrono_literals;

Options options_of(std::vector<std::string> arguments) {
  return std::get<Options>(parse_command_line(std::move(arguments)));
}

TEST(CommandLine, RepeatableOptionsDoNotSwallowTheTarget) {
  const Options options = options_of(
      {"-o", "a.JSON", "-o", "-", "--format", "folded", "--thread", "7", "--merge", "f<a, b>", "game"});
  EXPECT_THAT(options.targets, testing::ElementsAre("game"));
  ASSERT_EQ(options.outputs.size(), 2U);
  EXPECT_EQ(options.outputs[0].format->name, "json");
  EXPECT_EQ(options.outputs[1].format->name, "folded");
  EXPECT_EQ(options.query, (Query{.threads = {"7"}, .merged_names = {"f<a, b>"}}));
}

TEST(CommandLine, ANameInBracketsIsOneName) {
  EXPECT_EQ(options_of({"--merge", "[libc.so.6]", "1"}).query.merged_names,
            std::vector<std::string>{"[libc.so.6]"});
}

TEST(CommandLine, AllAfterTheDashesBelongsToTheProgram) {
  EXPECT_THAT(options_of({"-r", "500", "--", "game", "-o", "--", "--help"}).command,
              testing::ElementsAre("game", "-o", "--", "--help"));
}

TEST(CommandLine, AnUnattendedRunSamplesLessOftenUnlessToldTo) {
  const Options options =
      options_of({"--watch", "out", "--slower-than", "1", "s", "--folder-limit", "1.5", "GB", "game"});
  EXPECT_EQ(options.rate_hz, 199U);
  EXPECT_EQ(options.watch.slower_than, 1s);
  EXPECT_EQ(options.watch.limit_bytes, 3U << 29U);
  EXPECT_EQ(options_of({"--watch", "out", "--slower-than", "50", "game"}).watch.slower_than, 50ms);
  EXPECT_EQ(options_of({"--watch", "out", "-r", "997", "game"}).rate_hz, 997U);
  EXPECT_EQ(options_of({"--push", "http://box", "game"}).rate_hz, 199U);
  EXPECT_EQ(options_of({"--push", "http://box", "-o", "-", "game"}).rate_hz, 997U);
}

TEST(CommandLine, ReadsDurations) {
  for (const auto& [text, duration] : std::map<std::string, Duration>{{"10", 10s},
                                                                      {"0.5", 500ms},
                                                                      {"500ms", 500ms},
                                                                      {"2m", 120s},
                                                                      {"1.5h", 90min},
                                                                      {"1m30s", 90s},
                                                                      {"10 s", 10s},
                                                                      {" 10S ", 10s},
                                                                      {"1h 2m 3s 4ms", 1h + 2min + 3s + 4ms},
                                                                      {"2 minutes", 2min},
                                                                      {"30sec", 30s}}) {
    EXPECT_EQ(options_of({"-d", text, "1"}).duration, duration) << text;
  }
}

TEST(CommandLine, AUnitMayBeAnArgumentOfItsOwnUnlessItIsTheTarget) {
  const Options options = options_of({"-d", "1", "min", "30s", "-r", "99", "Hz", "--slow-frame", "1", "s",
                                      "--frozen-frame", "2 s", "--target-fps", "50", "fps", "4242"});
  EXPECT_EQ(std::tuple(options.duration, options.rate_hz, options.targets.at(0)),
            std::tuple(90s, 99U, "4242"));
  EXPECT_EQ(options.frame_rules.over({}), (FrameRules{.target = 20ms, .slow = 1s, .frozen = 2s}));
  EXPECT_EQ(options_of({"-d", "10", "m", "--", "game"}).duration, 10min);
  EXPECT_EQ(options_of({"-d", "10", "m"}).targets.at(0), "m");
  EXPECT_THAT(options_of({"--", "game", "-d", "10", "s"}).command, testing::SizeIs(4));
}

TEST(CommandLine, TakesAPidAsPerfDoes) {
  for (const std::vector<std::string>& arguments :
       {std::vector<std::string>{"-p", "42"}, {"-p42"}, {"--pid", " 42\n"}, {"--pid=42"}})
    EXPECT_EQ(options_of(arguments).targets.at(0), "42") << arguments[0];
}

TEST(CommandLine, TakesWordsInAnyCase) {
  const Options options =
      options_of({"--mode", "Wall", "--sampler", "PERF", "--geometry", "800X600", "-r", "99HZ", "1"});
  EXPECT_EQ(std::tuple(options.query.mode, options.sampler, options.geometry.value().height, options.rate_hz),
            std::tuple(Mode::Wall, Sampler::Perf, 600, 99U));
}

TEST(CommandLine, KnowsAFormatByItsNameAndByEachEnding) {
  for (const auto& [ending, name] : std::map<std::string, std::string>{{"JSON", "json"},
                                                                       {"pprof", "pprof"},
                                                                       {"pprof.gz", "pprof"},
                                                                       {"PB.GZ", "pprof"},
                                                                       {"Htm", "html"},
                                                                       {"text", "text"},
                                                                       {"collapsed", "folded"},
                                                                       {"trace.json", "trace"}}) {
    EXPECT_EQ(options_of({"-o", "run." + ending, "1"}).outputs.at(0).format->name, name);
    EXPECT_EQ(options_of({"--format", ending, "1"}).default_format->name, name);
    EXPECT_EQ(options_of({"--format", "." + ending, "1"}).default_format->name, name);
  }
  EXPECT_EQ(options_of({"--format", "json", "-o", "run.text", "1"}).outputs.at(0).format->name, "json");
}

TEST(CommandLine, ARecordingNeedsNoOption) {
  for (const char* path : {"run.rsvp", "/tmp/RUN.RSVP", "-"}) {
    const Options options = options_of({path, "-o", "run.txt"});
    EXPECT_EQ(std::tuple(options.recording, options.targets.size()), std::tuple(path, 0U));
  }
  EXPECT_EQ(options_of({"rsvp"}).targets.at(0), "rsvp");
}

TEST(CommandLine, ReadsFrameRulesAndFunctions) {
  const Options options =
      options_of({"--target-fps", "62.5", "--large-drop", "6", "--slow-frame", "33", "--frozen-frame", "1s",
                  "--frame-function", "tick", "--transaction", "get", "--transaction", "put", "--transaction",
                  "get", "--mode", "wall", "game"});
  EXPECT_EQ(options.frame_rules.over({}),
            (FrameRules{.target = 16ms, .large_drop = 6, .slow = 33ms, .frozen = 1s}));
  EXPECT_EQ(options.probes.frame_function, "tick");
  EXPECT_THAT(options.probes.transactions, testing::ElementsAre("get", "put"));
  EXPECT_EQ(options.query.mode, Mode::Wall);
}

TEST(CommandLine, ReadsWhatToShowAndWhereWithoutATarget) {
  const Options options = options_of({"--mode", "memory", "--kernel", "--geometry", "600x900+-20+5"});
  EXPECT_EQ(options.query, (Query{.mode = Mode::Memory, .with_kernel_frames = true}));
  EXPECT_TRUE(options.targets.empty());
  ASSERT_TRUE(options.geometry && options.geometry->corner);
  EXPECT_EQ(std::tuple(options.geometry->width, options.geometry->height, options.geometry->corner->x,
                       options.geometry->corner->y),
            std::tuple(600, 900, -20, 5));
  EXPECT_FALSE(options_of({"--geometry", "1280x720"}).geometry.value().corner);
}

TEST(CommandLine, FrameRulesOverrideThoseOfARecording) {
  const GivenFrameRules given = options_of({"--open", "a.rsvp", "--small-drop", "6"}).frame_rules;
  EXPECT_EQ(given.over({.target = 8ms, .large_drop = 9}),
            (FrameRules{.target = 8ms, .small_drop = 6, .large_drop = 9}));
  EXPECT_THROW(given.over({}), UsageError);
}

TEST(CommandLine, WrongUsageNamesTheCure) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{""}, "give the pid or name"},
      {{"--open", "a.rsvp", "1"}, "not both"},
      {{"--open", "a.rsvp", "-r", "99"}, "--rate cannot change a recording"},
      {{"--open", "-", "--baseline", "-"}, "both read standard input"},
      {{"--geometry", "800", "1"}, "1280x720"},
      {{"--geometry", "800x0", "1"}, "1280x720"},
      {{"--geometry", "800x600+5", "1"}, "1280x720"},

      {{"1", "--", "game"}, "not both"},
      {{"--"}, "must follow"},
      {{"-d", "soon", "1"}, "500ms"},
      {{"a.rsvp", "b.rsvp", "--baseline", "c.rsvp"}, "works on one recording"},
      {{"a.rsvp", "b.rsvp", "-o", "all.folded"}, "text, json or html"},
      {{"a.rsvp", "-"}, "save it first"},
      {{"--watch", "game"}, "--watch FOLDER needs a running program"},
      {{"--watch", "out", "a.rsvp"}, "needs a running program"},
      {{"--watch", "out", "-o", "a.txt", "game"}, "leave --output out"},
      {{"--watch", "out", "--mode", "heap", "game"}, "cannot follow the heap"},
      {{"--watch", "out", "--folder-limit", "10KB", "game"}, "at least 1 MB"},
      {{"--watch", "out", "--slower-than", "0", "game"}, "above zero"},
      {{"--slower-than", "50", "game"}, "there is no --watch"},
      {{"--push", "http://box", "--mode", "wall", "game"}, "only CPU profiles"},
      {{"--check", "frames.p99_ms", "game"}, "in quotes"},
      {{"--check", "frames.p99_ms < 5", "--terminal", "game"}, "needs a report"},
      {{"a.rsvp", "game"}, "not both"},
      {{"a.rsvp", "-r", "99"}, "--rate cannot change a recording"},
      {{"-p", "game"}, "needs no option"},
      {{"--cgroup", "a", "--", "b"}, "either --cgroup or a program"},
      {{"--cgroup", ""}, "--cgroup needs a path"},
      {{"--no-children", "run.rsvp"}, "cannot change a recording"},
      {{"-o", "-", "-o", "/dev/stdout", "1"}, "twice"},
      {{"-d", "1m30", "1"}, "1m30s"},
      {{"-d", "30s1m", "1"}, "1m30s"},
      {{"-d", "1,5", "1"}, "0.5"},
      {{"-d", "0", "1"}, "above zero"},
      {{"-d", "nan", "1"}, "above zero"},
      {{"-r", "0", "1"}, "from 1 to 20000"},
      {{"-r", "1e3", "1"}, "whole number"},
      {{"--sampler", "ebpf", "1"}, "auto, perf or ptrace"},
      {{"--mode", "gpu", "1"}, "cpu, wait, wall, memory, heap or allocations"},
      {{"--target-fps", "nan", "1"}, "frames a second"},
      {{"--small-drop", "5", "1"}, "above --large-drop"},
      {{"--large-drop", "16", "1"}, "from 1 to 15"},
      {{"--slow-frame", "fast", "1"}, "milliseconds"},
      {{"--frame-function", "", "1"}, "name of a function"},
      {{"-o", "run.svg", "1"}, ".txt, .json, .folded"},
      {{"-o", "run.trace", "1"}, "no format ends like"},
      {{"--terminal", "-o", "run.txt", "1"}, "either it or --terminal"},
      {{"-o", "a.txt", "-o", "./a.txt", "1"}, "twice"},
      {{"--colour", "1"}, "--colour"}};
  for (const auto& wrong : cases) {
    EXPECT_THAT([&] { parse_command_line(wrong.first); },
                testing::ThrowsMessage<UsageError>(testing::HasSubstr(wrong.second)));
  }
}

TEST(CommandLine, TakesSeveralTargetsAndACgroup) {
  const Options options =
      options_of({"nginx", "-p", "1,2", "redis", "--cgroup", "a.service", "--process", "x"});
  EXPECT_THAT(options.targets, testing::ElementsAre("nginx", "redis", "1", "2"));
  EXPECT_EQ(options.cgroup, "a.service");
  EXPECT_THAT(options.query.processes, testing::ElementsAre("x"));
  EXPECT_FALSE(options.no_children || options.include_args);
}

}  // namespace
}  // namespace rsvp
