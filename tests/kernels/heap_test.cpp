#include "kernels/machine.h"

namespace rsvp::test {
namespace {

void expect_blocks_of_all_calls(const Results& results) {
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_NEAR(results.json.at("heap").at("live_bytes"), 25 << 20, 200'000) << results;
  EXPECT_EQ(results.count(";main;keeps_3_realloc;"), 3 << 20) << results;
}

TEST_P(EachUser, SamplesTheHeapOfALaunchedProgram) {
  expect_blocks_of_all_calls(
      Profiler(kLowRate + Command{"--mode", "heap", "--", target("all_calls")}, user()).finish());
}

TEST(HeapProbes, SeeEveryCallOnEveryThread) {
  expect_blocks_of_all_calls(profile_beside({target("all_calls")}, {"--mode", "heap"}));
}

TEST(HeapProbes, KeepToBursts) {
  Child program({target("leaky_server"), "100000000", "0"});
  ASSERT_EQ(program.read_line(), "ready");
  program.close_input();
  const Results results =
      Profiler(kLowRate + Command{"--mode", "allocations", "-d", "6", program.pid_text()}).finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json.at("heap").at("method"), "bursts") << results;
  EXPECT_GT(results.share(";parse_request;"), 0.8) << results;
}

}  // namespace
}  // namespace rsvp::test
