#include <gmock/gmock.h>

#include <random>

#include "capture/sampling/burst_policy.h"
#include "capture/sampling/burst_weights.h"
#include "model/warn.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using enum SamplingPhase;

class CostlySource final : public SampleSource {
 public:
  Sampling sampling() const override { return {.rights = Rights::User}; }
  Duration cost_per_switch() override { return 10us; }
  bool can_burst() const override { return true; }
  void add(const Process& /*process*/, bool /*was_fork_reported*/) override {}
  void remove(Pid /*pid*/) override {}
  void set_rate(unsigned /*rate_hz*/) override {}
  bool wait(Duration /*timeout*/, std::span<const int> /*also_for*/) override { return true; }
  Timestamp drain(const Handle& /*handle*/, bool /*is_last*/) override { return {}; }
  void note_unwound(const Record& /*record*/, const Unwound& /*unwound*/) override {}
};

class Bursts : public testing::Test {
 protected:
  std::vector<std::string> warnings() {
    std::vector<std::string> texts;
    for (const Event& event : events.take()) texts.push_back(text_of(std::get<Warning>(event.what)));
    return texts;
  }

  static constexpr Timestamp kStart{100s};
  EventBuffer events;
  CostlySource source;
  BurstPolicy policy{events, source};
};

TEST_F(Bursts, BeginAtATenthOfTheTargetsTimeAndEndAtHalfOfThat) {
  policy.note({1s, 9000, 1s, 1s}, false);
  policy.note({1s, 70'000, 8s, 8s}, false);
  EXPECT_EQ(policy.due(kStart), std::nullopt);
  policy.note({1s, 61'800, 1s, 1s}, false);
  ASSERT_EQ(policy.due(kStart), Burst);
  policy.begin(Burst, kStart, kStart);
  ASSERT_EQ(policy.due(kStart + 20ms), Rest);
  policy.begin(Rest, kStart + 20ms, kStart + 20ms);

  policy.note({1s, 6000, 1s, 1s}, false);
  EXPECT_EQ(policy.due(kStart + 21ms), std::nullopt);
  policy.note({1s, 4000, 1s, 1s}, false);
  EXPECT_EQ(policy.due(kStart + 21ms), Continuous);
  EXPECT_THAT(warnings(),
              testing::ElementsAre(testing::HasSubstr("62 thousand times a second, so it is sampled in")));
}

TEST_F(Bursts, TakeTheSameShareOfTimeHoweverLongTheEventsTakeToOpen) {
  policy.note({1s, 60'000, 1s, 1s}, false);
  for (const Duration opening : {0ms, 100ms}) {
    Timestamp now = kStart;
    for (int cycle = 0; cycle < 1000; ++cycle) {
      policy.begin(Burst, now, now + opening);
      policy.begin(Rest, policy.next_change(), policy.next_change());
      now = policy.next_change();
    }
    EXPECT_NEAR(to_seconds(now - kStart) / to_seconds(1000 * (opening + 20ms)), kBurstSpeedUp, 1);
  }
}

TEST_F(Bursts, GiveWayToFramesAndBriefThreadsWithOneWarning) {
  policy.note({1s, 61'800, 1s, 1s}, true);
  EXPECT_EQ(policy.due(kStart), std::nullopt);
  policy.note({1s, 90'000, 1s, 800ms}, false);
  EXPECT_EQ(policy.due(kStart), std::nullopt);
  EXPECT_THAT(warnings(), testing::ElementsAre(testing::HasSubstr(
                              "up to 10 µs to each of the target's 62 thousand thread switches a second")));
}

TEST_F(Bursts, AreNotForSwitchesThatAreEvidentlyCheap) {
  policy.note({1s, 279'000, 1s, 1s}, false);
  EXPECT_EQ(policy.due(kStart), std::nullopt);
  EXPECT_THAT(warnings(), testing::IsEmpty());
}

TEST_F(Bursts, DoNotClaimToHaveSlowedATargetThatRested) {
  policy.note({1s, 60'000, 1s, 1s}, false);
  policy.begin(Rest, kStart, kStart);
  policy.note({1s, 250'000, 1s, 1s}, false);
  EXPECT_EQ(policy.due(kStart), std::nullopt);
  policy.note({1s, 60'000, 1s, 500ms}, false);
  EXPECT_THAT(warnings(), testing::ElementsAre(testing::HasSubstr("in short bursts")));
}

// Plays equal cycles of one thread, and returns what their samples count for.
int count_in_cycles(BurstWeights& weights, int cycles, int samples, Duration used) {
  int count = 0;
  for (int cycle = 0; cycle < cycles; ++cycle) {
    weights.begin_burst();
    for (int sample = 0; sample < samples; ++sample) count += weights.count_of_sample({1}, 1ms);
    weights.add_time({1}, used);
  }
  return count;
}

TEST(BurstWeights, CountAThreadThatBeganInARestOnlyOnce) {
  BurstWeights weights;
  count_in_cycles(weights, 1, 0, 200ms);
  EXPECT_EQ(count_in_cycles(weights, 3, 280, 280ms), 200 + 3 * 280);
}

TEST(BurstWeights, DoNotTakeAnOldExcessFromLaterWork) {
  BurstWeights weights;
  count_in_cycles(weights, 1, 280, 20ms);
  count_in_cycles(weights, 200, 0, {});
  EXPECT_NEAR(count_in_cycles(weights, 10, 20, 20ms), 200, 10);
}

TEST(BurstWeights, DoNotGiveWorkThatWasMissedLongAgoToLaterWork) {
  BurstWeights weights;
  count_in_cycles(weights, 1, 0, 250ms);
  count_in_cycles(weights, 200, 0, {});
  EXPECT_NEAR(count_in_cycles(weights, 3, 14, 14ms), 42, 15);
}

TEST(BurstWeights, DoNotMultiplyAThreadThatBeganInARest) {
  BurstWeights weights;
  weights.add_time({1}, 20ms);
  weights.begin_burst();
  int count = 0;
  for (int sample = 0; sample < 280; ++sample) count += weights.count_of_sample({1}, 1ms);
  EXPECT_EQ(count, 300);
}

TEST(BurstWeights, GiveEachThreadItsTimeThoughBurstsSlowOnlyOne) {
  BurstWeights weights;
  std::array<int, 2> counts{};
  for (int cycle = 0; cycle < 40; ++cycle) {
    weights.begin_burst();
    for (const int thread : {0, 1}) {
      for (int sample = 0; sample < (thread == 0 ? 280 : 100); ++sample)
        counts.at(static_cast<std::size_t>(thread)) += weights.count_of_sample({thread + 1}, 1ms);
      weights.add_time({thread + 1}, 280ms);
    }
  }
  EXPECT_NEAR(counts[0], 40 * 280, 10);
  EXPECT_NEAR(counts[1], 40 * 280, 500);
}

// Few samples in a burst, and time that the kernel counts in ticks, as with a thread that mostly switches.
TEST(BurstWeights, AddUpToTheTimeInAShortAndNoisyRun) {
  std::mt19937 random(1);  // NOLINT(cert-msc*): the test must repeat
  Duration used{};
  Duration counted{};
  for (int run = 0; run < 200; ++run) {
    BurstWeights weights;
    for (int cycle = 0; cycle < 12; ++cycle) {
      weights.begin_burst();
      for (auto left = 1 + random() % 8; left > 0; --left) counted += 1ms * weights.count_of_sample({1}, 1ms);
      // On average, a run ends halfway through a rest.
      const Duration time = (cycle == 11 ? 5ms : 10ms) * static_cast<int>(random() % 5);
      weights.add_time({1}, time);
      used += time;
    }
  }
  EXPECT_NEAR(to_seconds(counted) / to_seconds(used), 1, 0.06);
}

// A thread that does a little all the time, and now and then much more, which one burst in three sees.
TEST(BurstWeights, DoNotGiveWorkThatWasMissedToWorkThatWasSeen) {
  BurstWeights weights;
  int little = 0;
  int much = 0;
  for (int cycle = 0; cycle < 600; ++cycle) {
    weights.begin_burst();
    for (int sample = 0; sample < 10; ++sample) little += weights.count_of_sample({1}, 1ms);
    for (int sample = 0; cycle % 6 == 0 && sample < 270; ++sample) much += weights.count_of_sample({1}, 1ms);
    weights.add_time({1}, cycle % 2 == 0 ? 100ms : 10ms);
  }
  EXPECT_NEAR(static_cast<double>(much) / (much + little), 90.0 / 110, 0.03);
}

}  // namespace
}  // namespace rsvp
