#include <sstream>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

// The sampler, whether as an ordinary user, and whether by markers rather than by --frame-function.
class PlantedHitches : public testing::TestWithParam<std::tuple<std::string, bool, bool>> {};

std::string planted_run_name(const testing::TestParamInfo<PlantedHitches::ParamType>& run) {
  const auto& [sampler, as_user, by_markers] = run.param;
  return sampler + (as_user ? "_user" : "_root") + (by_markers ? "_markers" : "_function");
}

INSTANTIATE_TEST_SUITE_P(, PlantedHitches,
                         testing::Combine(testing::Values("perf", "ptrace"), testing::Bool(),
                                          testing::Bool()),
                         planted_run_name);

// A busy machine adds hitches of its own, and one of those may be just as long.
std::vector<nlohmann::json> hitches_lasting(const Results& results, double least_ms, double most_ms) {
  std::vector<nlohmann::json> found;
  for (const auto& hitch : results.json.at("frames").at("hitches")) {
    if (hitch.at("ms") >= least_ms - 0.01 && hitch.at("ms") <= most_ms + 0.01) found.push_back(hitch);
  }
  return found;
}

TEST_P(PlantedHitches, GetTheExactCountAndTheirCauses) {
  const auto& [sampler, as_user, by_markers] = GetParam();
  if (!as_user) SKIP_UNLESS_ROOT("to see what root sees");
  if ((sampler == "perf" || !by_markers) && !perf_is_allowed(as_user))
    GTEST_SKIP() << "perf events are refused here";
  const ChildSetup setup = as_user ? ordinary_user() : ChildSetup{};
  const Scratch scratch;
  const Command source = by_markers ? Command{} : Command{"--frame-function", "end_frame"};
  Child program({scratch.copy(target(by_markers ? "stutters_with_markers" : "stutters"))}, setup);
  ASSERT_EQ(program.read_line(), "ready");
  Profiler profiler(source + Command{"--sampler", sampler, program.pid_text()}, setup);
  profiler.wait_until_attached();
  program.send();
  const Results results = profiler.finish();
  ASSERT_EQ(results.status, 0) << results;
  ASSERT_EQ(program.wait(), 0);
  EXPECT_EQ(results.json.at("frames").at("source"), by_markers ? "markers" : "end_frame");

  for (int line = 0; line < 5; ++line) {
    std::string name;
    double least = 0;
    double most = 0;
    ASSERT_TRUE(std::istringstream(program.read_line()) >> name >> least >> most);
    if (name == "frames") {
      EXPECT_EQ(results.json.at("frames").at("count"), least) << results;
      continue;
    }
    std::vector<std::string> causes;
    for (const auto& hitch : hitches_lasting(results, least, most)) causes.push_back(hitch.at("cause"));
    // Without root, a wake-up is at best inferred, and the wait itself is then a true cause too.
    const std::string pattern = name != "decode_png" ? name
                                : as_user ? "for loader, which .* in .*decode_png|blocked in fetch_texture"
                                          : "for loader, which .* in .*decode_png";
    EXPECT_THAT(causes, testing::Contains(testing::ContainsRegex(pattern))) << results;
  }
}

TEST(HitchAddresses, AreThoseThatAddr2lineTakes) {
  const Results results = Profiler({"--target-fps", "80", "--", target("stutters_with_markers")}).finish();
  ASSERT_EQ(results.status, 0) << results;
  const auto& hitches = results.json.at("frames").at("hitches");
  const auto hitch =
      std::ranges::find_if(hitches, [](const auto& one) { return one.at("group") == "autosave"; });
  ASSERT_NE(hitch, hitches.end()) << results;

  Command addr2line{"addr2line", "-f", "-i", "-e", target("stutters_with_markers")};
  const std::string module = "stutters_with_markers:";
  for (const std::string address : hitch->at("addresses")) {
    if (address.starts_with(module)) addr2line.push_back(address.substr(module.size()));
  }
  const Child resolver(addr2line);
  ASSERT_EQ(resolver.wait(), 0) << resolver.errors();
  EXPECT_THAT(resolver.output(), testing::ContainsRegex("main\n.*update\n.*autosave\n.*compress\n"));
  for (const auto& known : results.json.at("modules")) {
    EXPECT_TRUE(known.at("name") != "stutters_with_markers" || known.at("build_id").is_string());
  }
}

}  // namespace
}  // namespace rsvp::test
