#include <gmock/gmock.h>

#include "capture/process/code_map.h"
#include "capture/sampling/sample_audit.h"
#include "capture/sampling/sample_collector.h"
#include "capture/sources/stack_plan.h"
#include "capture/sources/stop_pacing.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

TEST(StackPlan, CopiesToTheMappingsEndUntilItKnowsTheStacksTop) {
  StackPlan plan;
  plan.set_writable_ends({{0x90000}, {0x9000000}});
  EXPECT_EQ(plan.copy_from({0x80000}).bytes, 0x10000U);
  plan.learn(std::array{StackExtent{{{0x80000}, {0x81000}}}});
  EXPECT_EQ(plan.copy_from({0x80800}).bytes, 0x800U);
  EXPECT_EQ(plan.copy_from({0x20000}).bytes, 0x70000U) << "far below what was seen, it may be another stack";
  plan.was_too_short({0x80800}, 0x800);
  EXPECT_EQ(plan.copy_from({0x80800}).bytes, 0xf800U);
}

TEST(StackPlan, TellsAFiberFromTheStackThatItLiesIn) {
  StackPlan plan;
  plan.learn(std::array{StackExtent{{{0x10000}, {0x40000}}}, StackExtent{{{0x2f000}, {0x30000}}}});
  EXPECT_EQ(plan.copy_from({0x2f800}).bytes, 0x800U);
  EXPECT_EQ(plan.copy_from({0x10000}).bytes, 0x30000U);
}

TEST(StackPlan, ReachesFurtherAfterAShortCopyUpToItsLimit) {
  StackPlan plan;
  for (int i = 0; i < 10; ++i) plan.was_too_short({0x1000}, plan.copy_from({0x1000}).bytes);
  EXPECT_EQ(plan.copy_from({0x1000}).bytes, StackPlan::kMaxBytes);
}

int samples_over(int ticks, Duration cpu_per_tick) {
  SampleCredit credit;
  int samples = 0;
  for (int tick = 0; tick < ticks; ++tick) {
    credit.earn(cpu_per_tick, 1ms);
    if (credit.may_sample(1ms)) samples += credit.spend(1ms);
  }
  return samples;
}

TEST(SampleCredit, FollowsCpuTimeHoweverOftenTheThreadIsCaught) {
  EXPECT_EQ(samples_over(1000, 1ms), 1000);
  EXPECT_NEAR(samples_over(1000, 250us), 250, 3);
  EXPECT_NEAR(samples_over(1000, 3ms), 3000, 3);
  EXPECT_EQ(samples_over(1, 1s), SampleCredit::kMaxCount) << "one stack does not stand for a whole second";
}

std::uint64_t missed_over(int readings, Duration used, Duration sampled, MissedTime& missed) {
  std::uint64_t count = 0;
  for (int reading = 0; reading < readings; ++reading) {
    const Timestamp now(100ms * reading);
    missed.account(now, sampled);
    missed.note_use(now, used);
    count += missed.settle(now, 0.05, 1ms);
  }
  return count;
}

TEST(MissedTime, IgnoresNoiseAndCountsARealShortfall) {
  MissedTime missed;
  EXPECT_EQ(missed_over(10'000, 100ms, 97ms, missed), 0U);
  EXPECT_EQ(missed_over(10'000, 100ms, 103ms, missed), 0U);
  EXPECT_NEAR(missed_over(10, 100ms, 0ms, missed), 1000, 40);
  EXPECT_NEAR(missed_over(1000, 1ms, 0ms, missed), 1000, 40);
}

TEST(SampleAudit, CountsAReportedLossOnceAndWarnsOfSkid) {
  EventBuffer events;
  SampleAudit audit(events);
  audit.set_sampling({.period = 1ms});
  audit.note_resources(Timestamp(10s), {});
  for (int i = 0; i < 1000; ++i) audit.note_sample(Timestamp(10s + 1ms * i), 1ms, i % 4 == 0);
  audit.note_resources(Timestamp(12s), {.cpu_time = 2s, .system_time = 50ms});
  audit.note_loss(Timestamp(12s + 20ms), 1000, LossReason::KernelBuffer);
  audit.settle(Timestamp::max(), Timestamp(13s));

  const Events sent = events.take();
  ASSERT_EQ(sent.size(), 2U);
  EXPECT_EQ(std::get<SamplesLost>(sent[0].what).count, 1000U);
  EXPECT_THAT(text_of(std::get<Warning>(sent[1].what)), testing::HasSubstr("about 20% of the samples slid"));
}

TEST(MappingsBetweenReadings, LeaveOutAnAddressThatChangedHands) {
  const auto library = [](std::uint64_t begin, std::uint64_t inode) {
    return CodeMapping{{{begin}, {begin + 0x1000}}, CodeMapping::Kind::File, 0, inode, "lib"};
  };
  EXPECT_THAT(mappings_between({library(0x1000, 1), library(0x3000, 2), library(0x5000, 3)},
                               {library(0x1000, 1), library(0x3000, 4), library(0x7000, 5)}),
              testing::ElementsAre(library(0x1000, 1), library(0x5000, 3), library(0x7000, 5)));
  EXPECT_TRUE(has_replaced_code({library(0x3000, 2)}, {library(0x3000, 4)}));
  EXPECT_FALSE(has_replaced_code({library(0x3000, 2)}, {library(0x5000, 4)}));
}

TEST(Period, IsDetunedOnlyForRoundRates) {
  EXPECT_NEAR(to_milliseconds(period_for(997)), 1000.0 / 997, 1e-6);
  EXPECT_NEAR(to_milliseconds(period_for(1000)), 1.003, 1e-6);
}

}  // namespace
}  // namespace rsvp
