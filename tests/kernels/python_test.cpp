#include "kernels/machine.h"

namespace rsvp::test {
namespace {

// The machine has the system's Python, with no more of its library than it needs to start.
TEST(Python, HasItsFramesInSamplesAndInACrash) {
  const std::string program =
      "import os, time\n"
      "def work():\n"
      "  while time.thread_time() < 4: sum(range(9000))\n"
      "def give_up(): os.abort()\n"
      "work()\n"
      "give_up()\n";
  const Results results =
      Profiler(kLowRate + Command{"--", "/usr/bin/python3", "-IS", "-c", program}).finish();
  EXPECT_GT(results.share(";<module>;work;"), 0.5) << results;
  EXPECT_THAT(results.text, testing::HasSubstr("give_up (<string>:4)")) << results;
}

}  // namespace
}  // namespace rsvp::test
