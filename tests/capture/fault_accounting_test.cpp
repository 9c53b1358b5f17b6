#include "capture/memory/fault_accounting.h"

#include <gmock/gmock.h>

#include <random>

#include "platform/linux/perf/perf_plan.h"
#include "platform/sources/kernel_symbols.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class FaultBook : public testing::Test {
 protected:
  void sample(FaultGrade grade) {
    now += 1ms;
    if (accounting.wants(now, grade)) accounting.add(now, grade, {.thread = {0}});
  }

  // Faults without a stack are negative.
  std::vector<std::int64_t> settle(std::optional<std::uint64_t> count, bool is_last = false) {
    accounting.settle(now += 100ms, count, is_last, events);
    std::vector<std::int64_t> weights;
    for (const Event& event : events.take()) {
      const auto& fault = std::get<StackCounted>(event.what);
      weights.push_back(static_cast<std::int64_t>(fault.amount) * (fault.thread ? 1 : -1));
    }
    return weights;
  }

  Timestamp now{100s};
  EventBuffer events;
  FaultAccounting accounting{0};
};

TEST_F(FaultBook, GivesEachMomentToOneGrade) {
  accounting.note_fine_since(now);
  sample(FaultGrade::Fine);
  sample(FaultGrade::Coarse);
  accounting.note_fine_gap(FaultGrade::Coarse);
  sample(FaultGrade::Fine);
  sample(FaultGrade::Coarse);
  EXPECT_THAT(settle(800), ElementsAre(13, 509));
}

TEST_F(FaultBook, ClaimsNoMoreThanWasCounted) {
  accounting.note_fine_gap(FaultGrade::Coarse);
  sample(FaultGrade::Coarse);
  sample(FaultGrade::Coarse);
  EXPECT_THAT(settle(601), ElementsAre(300, 301));
}

TEST_F(FaultBook, HoldsBackWhatALaterSampleMayStandFor) {
  accounting.note_fine_gap(FaultGrade::Coarse);
  EXPECT_THAT(settle(400), ElementsAre());
  sample(FaultGrade::Coarse);
  accounting.note_fine_gap(FaultGrade::Coarse);
  EXPECT_THAT(settle(10'509), ElementsAre(509, -8982));
  now += 3s;
  EXPECT_THAT(settle(10'509), ElementsAre(-966));
  EXPECT_THAT(settle(10'509, true), ElementsAre(-52));
}

TEST_F(FaultBook, CopesWithACountThatWasReadLate) {
  for (int i = 0; i < 3; ++i) accounting.add(now + 150ms, FaultGrade::Coarse, {.thread = {0}});
  EXPECT_THAT(settle(1527), ElementsAre());
  EXPECT_THAT(settle(1527), ElementsAre(509, 509, 509));
}

TEST_F(FaultBook, KeepsThePeriodsOnceTheProcessHasGone) {
  sample(FaultGrade::Burst);
  EXPECT_THAT(settle(std::nullopt, true), ElementsAre(8191));
}

TEST_F(FaultBook, AlwaysAddsUpToTheCount) {
  std::minstd_rand random(1);
  std::uint64_t count = 0;
  std::uint64_t sent = 0;
  for (int reading = 1; reading <= 500; ++reading) {
    random() % 2 == 0 ? accounting.note_fine_since(now) : accounting.note_fine_gap(FaultGrade::Coarse);
    for (auto samples = random() % 8; samples > 0; --samples) sample(static_cast<FaultGrade>(random() % 3));
    count += random() % (reading % 10 == 0 ? 50'000 : 500);
    for (const std::int64_t weight : settle(count, reading == 500))
      sent += static_cast<std::uint64_t>(std::abs(weight));
    ASSERT_LE(sent, count);
    ASSERT_LE(count - sent, 2 * faults_per_sample(FaultGrade::Coarse));
  }
  EXPECT_EQ(sent, count);
}

TEST(FaultPlanning, FitsBesideSamplingWithTheUsualLimits) {
  for (const unsigned cpus : {1U, 2U, 4U, 8U, 16U, 32U, 64U}) {
    const Budget limits{cpus, 524'288, (8U << 20U) + cpus * (516U << 10U)};
    const FaultPlan faults = plan_faults(limits, 10, 1ms);
    const std::size_t rings =
        plan_perf(limits, 10, 1ms).shared_ring_bytes + faults.coarse_ring_bytes + faults.fine_ring_bytes;
    EXPECT_LE(cpus * (rings + 3 * 4096), *limits.locked_bytes) << cpus;
    EXPECT_GE(faults.event_sets, 3 * 10) << cpus;
  }
}

TEST(KernelListings, NameFunctionsAndModules) {
  const KernelSymbols symbols(
      "ffffffff81000000 T vfs_read\nffffffff81000100 T __pfx_vfs_write\nffffffff81000110 t vfs_write.cold\n"
      "ffffffff81000200 D jiffies\nffffffffc0002000 t late\t[xfs]\nffffffffc0001000 t early\t[xfs]\nbroken");
  EXPECT_EQ(symbols.function_at({0xffffffff81000105}), "vfs_read");
  EXPECT_EQ(symbols.function_at({0xffffffff81000210}), "vfs_write");
  EXPECT_EQ(symbols.function_at({0xffffffffc0001fff}), "early");
  EXPECT_EQ(symbols.function_at({0xffffffffa0000000}), "");
  EXPECT_TRUE(KernelSymbols("0000000000000000 T vfs_read\n").empty());

  const auto modules = parse_kernel_modules(
      "xfs 8192 1 - Live 0xffffffffc0001000 (E)\nhidden 4096 0 - Live 0x0000000000000000\n");
  ASSERT_EQ(modules.size(), 1);
  EXPECT_EQ(modules[0].name, "xfs");
  EXPECT_EQ(modules[0].range.end.value, 0xffffffffc0003000);
}

}  // namespace
}  // namespace rsvp
