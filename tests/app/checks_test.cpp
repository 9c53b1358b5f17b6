#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "app/cli/check_option.h"
#include "app/cli/command_line.h"

namespace rsvp {
namespace {

CheckResult checked(const std::string& text) {
  static const auto report = nlohmann::ordered_json::parse(R"json({
    "frames": {"p99_ms": 20.5, "fps": 60, "source": "markers"}, "heap": null, "exit": {"code": 0}, "deadlocks": [],
    "resources": {"peak_resident_bytes": 2097152},
    "baseline": {"figures": {"cpu_ms": {"percent": 7, "change": 1500, "noise": false}}},
    "transactions": [{"name": "port 80", "p99_ms": 3}],
    "functions": [{"name": "Level.load", "full_name": "Level.load", "total_ms": 1},
                  {"name": "Map::operator[]", "full_name": "Map<int>::operator[](int)", "total_ms": 2},
                  {"name": "read", "full_name": "read", "module": "libc.so", "total_ms": 5},
                  {"name": "read", "full_name": "read", "module": "game", "total_ms": 6},
                  {"name": "parse", "full_name": "parse(int)", "total_ms": 3},
                  {"name": "parse", "full_name": "parse(char)", "total_ms": 4}]})json");
  return evaluate({parse_check(text)}, report).front();
}

TEST(Checks, HoldAsTheyAreWritten) {
  for (const char* text : {"frames.p99_ms < 21",
                           "frames.p99_ms>20",
                           " .frames.p99_ms <= 20.5 ms ",
                           "frames.p99_ms < 1s",
                           "frames.fps >= 60fps",
                           "exit.code == 0",
                           "exit.code = 0",
                           "exit.code > -1",
                           "frames.p99_ms > -1ms",
                           "functions[libc.so!read].total_ms == 5",
                           "deadlocks < 1",
                           "resources.peak_resident_bytes < 2.1MB",
                           "resources.peak_resident_bytes < 1e9",
                           "baseline.figures.cpu_ms.percent < 7.5%",
                           "baseline.figures.cpu_ms.change < 2s",
                           "baseline.figures.cpu_ms.noise < 1",
                           "transactions[port 80].p99_ms < 4",
                           "transactions[\"port 80\"].p99_ms < 4",
                           "functions[Level.load].total_ms == 1",
                           "functions[Map::operator[]].total_ms == 2",
                           "functions[Map<int>::operator[](int)].total_ms == 2",
                           "functions[parse(char)].total_ms == 4"})
    EXPECT_TRUE(checked(text).holds) << result_text(checked(text));
  for (const char* text : {"frames.p99_ms < 20.5", "frames.p99_ms > 20.5",
                           "resources.peak_resident_bytes < 2 MiB", "exit.code == 1"})
    EXPECT_FALSE(checked(text).holds) << text;
  EXPECT_EQ(result_text(checked("frames.p99_ms < 20")), "frames.p99_ms < 20: the figure is 20.5");
}

TEST(Checks, FailForAFigureThatIsMissingAndSayWhy) {
  for (const auto& [figure, why] : std::map<std::string, std::string>{
           {"frame.p99_ms", "the report has no frame; it has frames, heap"},
           {"frames.p99", "frames has no p99; it has p99_ms"},
           {"heap.live_bytes", "this run has no heap"},
           {"frames.source", "is not a number"},
           {"frames", "it has p99_ms"},
           {"frames[x].fps", "is not a list"},
           {"functions.total_ms", "as in functions[NAME].total_ms"},
           {"transactions[80].p99_ms", "has no 80; it has port 80"},
           {"functions[parse].total_ms", "2 entries called parse; name one of parse(int), parse(char)"}}) {
    for (const char* relation : {" < 1e9", " > -1"}) {
      const CheckResult result = checked(figure + relation);
      EXPECT_FALSE(result.holds || result.value) << figure;
      EXPECT_THAT(result.why_missing, testing::HasSubstr(why));
    }
  }
}

TEST(Checks, ThatAreNoComparisonAreRefusedBeforeTheRun) {
  for (const char* text :
       {"", "frames.p99_ms", "< 5", "frames.p99_ms <", "frames.p99_ms < x", "frames.p99_ms < 1,5",
        "frames.p99_ms < nan", "frames.fps < 5ms", "frames..fps < 5", "functions[f.total_ms < 5",
        "functions[a<b>]", "1 < frames.fps < 5", "exit.code != 0"})
    EXPECT_THROW(parse_check(text), UsageError) << text;
}

}  // namespace
}  // namespace rsvp
