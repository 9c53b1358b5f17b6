#include <gmock/gmock.h>

#include <random>

#include "platform/linux/heap/sampling_rule.h"

namespace rsvp::test {
namespace {

// A program that allocates in bursts, so that the interval keeps changing.
TEST(HeapSampling, IsUnbiasedAndKeepsToItsRate) {
  HeapSampling sampling{.least_interval = 128, .price = 100'000};
  std::mt19937 random(1);
  constexpr std::array<std::uint64_t, 3> kSizes{24, 1000, 70'000};
  std::array<double, 3> truth{};
  std::array<double, 3> estimate{};
  std::uint64_t now = 1;
  int samples = 0;
  for (int call = 0; call < 3'000'000; ++call) {
    now += call % 100'000 < 90'000 ? 500 : 20'000;
    const std::size_t kind = call % 4000 == 0 ? 2 : call % 50 == 0 ? 1 : 0;
    const std::uint64_t interval = heap_interval(&sampling, heap_size_class(kSizes.at(kind)), now);
    truth.at(kind) += static_cast<double>(kSizes.at(kind));
    if (heap_is_sampled(kSizes.at(kind), interval, static_cast<std::uint32_t>(random())) == 0) continue;
    estimate.at(kind) += static_cast<double>(std::max(kSizes.at(kind), interval));
    heap_pay(&sampling, heap_size_class(kSizes.at(kind)), now, 0);
    samples += kind < 2 ? 1 : 0;  // these two are of one class
  }
  for (std::size_t kind = 0; kind < kSizes.size(); ++kind)
    EXPECT_NEAR(estimate.at(kind) / truth.at(kind), 1, 0.03) << kind;
  EXPECT_LT(samples, 1.05 * static_cast<double>(now) / 100'000);
}

TEST(HeapSampling, StaysFineForSmallBlocksBesideAFloodOfLargeOnes) {
  HeapSampling sampling{.least_interval = 128, .price = 100'000};
  for (int sample = 0; sample < 1000; ++sample) heap_pay(&sampling, heap_size_class(1 << 20), 1, 0);
  EXPECT_EQ(heap_interval(&sampling, heap_size_class(1 << 20), 1), 128U << 12U);
  EXPECT_EQ(heap_interval(&sampling, heap_size_class(200), 1), 128U);
}

TEST(HeapSampling, TakesEachBlockThatIsAsLargeAsTheInterval) {
  EXPECT_EQ(heap_is_sampled(4096, 4096, ~0U), 1U);
  EXPECT_EQ(heap_is_sampled(4095, 4096, ~0U), 0U);
  EXPECT_EQ(heap_is_sampled(0, 4096, 0), 0U);
}

}  // namespace
}  // namespace rsvp::test
