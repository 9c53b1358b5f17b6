#include "kernels/machine.h"
#include "platform/sources/fault_sampler.h"

namespace rsvp::test {
namespace {

TEST_P(EachUser, FindsPageFaultsOnTheirStacks) {
  const Results results = profile_beside({target("touches_pages")}, {"--mode", "memory"}, user());
  ASSERT_EQ(results.status, 0) << results;
  // A coarse sample stands for 509, and a thread can be part of the way to one on each CPU that it has used.
  EXPECT_NEAR(results.count(";main;burst;"), 24000, 3 * 509) << results;
  EXPECT_NEAR(results.count(";grow_in_thread;"), 12000, 3 * 509) << results;
}

// Every 13th of them falls on the same fault as a fine one.
TEST(FaultSamples, AreAllKeptWhenTwoEventsShareAFault) {
  Child program({"taskset", "-c", "2", target("touches_pages"), "storm", "14000"});
  ASSERT_EQ(program.read_line(), "ready");
  const Process process(Pid{program.pid()});
  const ProcessSet processes(process);
  const auto sampler = FaultSampler::start(processes, own_budget(), {.period = std::chrono::milliseconds(1)});
  ASSERT_TRUE(sampler->is_on(FaultGrade::Fine));
  program.close_input();
  ASSERT_EQ(program.wait(), 0);

  std::uint64_t coarse = 0;
  sampler->drain([&](const FaultSample& sample) { coarse += sample.grade == FaultGrade::Coarse ? 1 : 0; });
  EXPECT_EQ(coarse, 14000 / faults_per_sample(FaultGrade::Coarse));
}

TEST(FaultSamples, OfAStormAreToldFromTheOthers) {
  Child program({"taskset", "-c", "2", target("touches_pages"), "storm", "17000"});
  ASSERT_EQ(program.read_line(), "ready");
  const Process process(Pid{program.pid()});
  const ProcessSet processes(process);
  const auto sampler = FaultSampler::start(processes, own_budget(), {.period = std::chrono::milliseconds(1)});
  sampler->set_on(FaultGrade::Coarse, false);
  sampler->set_on(FaultGrade::Burst, true);
  program.close_input();
  ASSERT_EQ(program.wait(), 0);

  std::map<FaultGrade, int> counts;
  sampler->drain([&](const FaultSample& sample) { ++counts[sample.grade]; });
  EXPECT_EQ(counts[FaultGrade::Burst], 2);
  EXPECT_EQ(counts[FaultGrade::Coarse], 0);
}

}  // namespace
}  // namespace rsvp::test
