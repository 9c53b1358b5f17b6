#include <gmock/gmock.h>

#include <array>

#include "platform/linux/bpf/bpf_record.h"
#include "platform/linux/bpf/call_tally.h"
#include "platform/linux/bpf/clock_dither.h"
#include "platform/linux/bpf/programs.h"

namespace rsvp {
namespace {

std::vector<std::pair<std::uint64_t, std::size_t>> pieces_with(std::vector<std::uint8_t> is_page_missing) {
  static constexpr std::array<std::byte, 0x100 + 0x2000 + 0x80> kBytes{};
  std::vector<std::pair<std::uint64_t, std::size_t>> found;
  for (const StackPiece& piece : pieces_of({0x7f00}, kBytes, is_page_missing)) {
    EXPECT_EQ(piece.bytes.data(), &kBytes.at(piece.begin - Address{0x7f00}));
    found.emplace_back(piece.begin.value, piece.bytes.size());
  }
  return found;
}

TEST(BpfStack, LeavesOutThePagesThatCouldNotBeRead) {
  using testing::ElementsAre;
  using testing::Pair;
  EXPECT_THAT(pieces_with({0, 0, 0, 0}), ElementsAre(Pair(0x7f00, 0x2180)));
  EXPECT_THAT(pieces_with({0, 1, 0, 0}), ElementsAre(Pair(0x7f00, 0x100), Pair(0x9000, 0x1080)));
  EXPECT_THAT(pieces_with({1, 0, 1, 1}), ElementsAre(Pair(0x7f00, 0), Pair(0x8000, 0x1000)));
}

TEST(ClockDither, KeepsTheRateOfSamplesInEveryStretch) {
  for (const Duration sample_period : {Duration(50'000), Duration(1'003'009), Duration(90'000'000)}) {
    Timestamp now;
    ClockDither dither(sample_period, now);
    double due_in_all = 0;
    double taken_in_all = 0;
    for (int i = 0; i < 1000; ++i) {
      const auto [period, sampled_share] = dither.next(now = dither.due());
      EXPECT_LT(sampled_share, 0.97);
      const Duration stretch = dither.due() - now;
      const auto ticks = stretch / period;
      const double due = to_seconds(stretch) / to_seconds(sample_period);
      const double taken = static_cast<double>(ticks) * sampled_share;
      EXPECT_NEAR(taken, due, 0.51);
      due_in_all += due;
      taken_in_all += taken;
    }
    EXPECT_NEAR(taken_in_all / due_in_all, 1, 0.001);
  }
}

constexpr Duration kInterval = std::chrono::milliseconds(100);

// Plays a minute, and returns the share of the calls that were made while they were counted.
template <class CallsIn>
double counted_share(CallTally& tally, CallsIn calls_in) {
  double counted = 0;
  double all = 0;
  for (int interval = 0; interval < 600; ++interval) {
    const std::uint64_t calls = calls_in(interval);
    all += static_cast<double>(calls);
    if (tally.should_count()) {
      counted += static_cast<double>(calls);
      tally.add_counted(kInterval, calls, calls);
    } else {
      tally.add_uncounted(kInterval);
    }
  }
  return counted / all;
}

TEST(CallTally, PausesInProportionToTheMachinesCallsAndCarriesTheRateOn) {
  CallTally tally;
  EXPECT_NEAR(counted_share(tally, [](int) { return 15'000; }), (150'000 + 60 * 15'000) / 9e6, 0.003);
  EXPECT_NEAR(static_cast<double>(tally.total().calls), 9e6, 600);
}

TEST(CallTally, CountsBurstsExactlyWhileTheMeanIsAffordable) {
  CallTally tally;
  EXPECT_EQ(counted_share(tally, [](int interval) { return interval % 40 < 2 ? 14'000 : 250; }), 1);
  EXPECT_EQ(tally.total().calls, 30 * 14'000 + 570 * 250);
  EXPECT_EQ(tally.total().estimates, 0);
}

TEST(CallTally, AssumesTheMeanRateSinceThePauseBefore) {
  CallTally tally;
  tally.add_counted(kInterval, 0, 151'600);
  tally.add_uncounted(kInterval);
  for (const std::uint64_t calls : {0, 0, 0, 20'000}) tally.add_counted(kInterval, calls, calls);
  ASSERT_FALSE(tally.should_count());
  tally.add_uncounted(kInterval);
  EXPECT_EQ(tally.total().calls, 20'000 + 5'000);
}

TEST(CallTally, CallsAPauseAnEstimateEvenIfTheTargetWasIdleBeforeIt) {
  CallTally tally;
  tally.add_counted(kInterval, 0, 500'000);
  tally.add_uncounted(kInterval);
  EXPECT_EQ(tally.total().calls, 0);
  EXPECT_GT(tally.total().estimates, 0);
}

TEST(Bpf, IsKeptFromKernelsThatItCanHang) {
  const auto hangs = [](const char* release, const char* version = "#1 SMP") {
    return can_deadlock_on_user_reads(release, version);
  };
  EXPECT_TRUE(hangs("5.19.0-50-generic"));
  EXPECT_TRUE(hangs("6.1.35"));
  EXPECT_TRUE(hangs("6.2.16-300.fc38.x86_64"));
  EXPECT_TRUE(hangs("6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)"));
  EXPECT_FALSE(hangs("6.1.0-28-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.119-1 (2024-11-22)"));
  EXPECT_FALSE(hangs("5.15.0-91-generic"));
  EXPECT_FALSE(hangs("6.1.36"));
  EXPECT_FALSE(hangs("6.3.10"));
  EXPECT_FALSE(hangs("6.12.9+bpo-amd64"));
}

}  // namespace
}  // namespace rsvp
