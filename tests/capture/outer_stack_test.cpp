#include "capture/deep_stacks/outer_stack.h"

#include <gmock/gmock.h>

#include <functional>
#include <random>

namespace rsvp {
namespace {

using namespace std::chrono_literals;

// One page of a stack, with a thread that is sampled in it every millisecond.
class SimulatedStack {
 public:
  using Evidence = OuterStack::Evidence;
  static constexpr Address kPage{0x7000};

  SimulatedStack() { stack.watch(kPage, {}, {}); }

  void read(Duration at, std::uint64_t value) {
    for (; sampled_ + sample_interval <= at; sampled_ += sample_interval)
      stack.add_deep_sample(Timestamp(sampled_ + sample_interval), 1ms);
    const OuterStack::PageCopy copy{kPage,
                                    std::make_shared<OuterStack::PageWords>(OuterStack::PageWords{value})};
    stack.add_read({Timestamp(at), Timestamp(at + 1us)}, {&copy, 1});
  }

  void read_each_millisecond(Duration from, Duration to, std::uint64_t value) {
    for (Duration at = from; at < to; at += 1ms) read(at, value);
  }

  std::optional<std::uint64_t> word(Duration at, Evidence evidence = Evidence::Enough) {
    return OuterStack::WordsAt(stack, Timestamp(at), evidence).word_at(kPage);
  }

  OuterStack stack;
  Duration sample_interval = 1ms;

 private:
  Duration sampled_{};
};

TEST(OuterStack, GivesAWordOnlyOnceItHasHeldForLong) {
  SimulatedStack deep;
  deep.read_each_millisecond(1ms, 100ms, 7);
  EXPECT_EQ(deep.word(50500us), std::nullopt);
  EXPECT_EQ(deep.word(50500us, OuterStack::Evidence::MayYetBeEnough), 7);
  deep.read_each_millisecond(100ms, 300ms, 7);
  EXPECT_EQ(deep.word(50500us), 7);
}

TEST(OuterStack, NeedsAReadOnEachSideOfTheSample) {
  SimulatedStack deep;
  deep.read_each_millisecond(1ms, 1001ms, 7);
  EXPECT_EQ(deep.word(500us), std::nullopt);
  EXPECT_EQ(deep.word(1000500us), std::nullopt);
  EXPECT_FALSE(deep.stack.was_read_after(Timestamp(1000500us)));
}

TEST(OuterStack, KeepsAWordForItsOwnTimeAfterItHasChanged) {
  SimulatedStack deep;
  deep.read_each_millisecond(1ms, 400ms, 7);
  deep.read_each_millisecond(400ms, 410ms, 8);
  deep.read_each_millisecond(410ms, 800ms, 9);
  EXPECT_EQ(deep.word(398500us), 7);
  EXPECT_EQ(deep.word(399500us), std::nullopt);
  EXPECT_EQ(deep.word(405500us, OuterStack::Evidence::MayYetBeEnough), std::nullopt);
  EXPECT_EQ(deep.word(410500us), 9);
}

TEST(OuterStack, DoesNotBridgeAGapThatIsLongForItsRun) {
  SimulatedStack deep;
  deep.read_each_millisecond(1ms, 500ms, 7);
  deep.read_each_millisecond(520ms, 1000ms, 7);
  EXPECT_EQ(deep.word(510ms), std::nullopt);
  EXPECT_EQ(deep.word(530500us), 7);
}

TEST(OuterStack, TakesNoEvidenceFromTimeInWhichTheThreadWasNotDeep) {
  SimulatedStack seldom_deep;
  seldom_deep.sample_interval = 100ms;
  seldom_deep.read_each_millisecond(1ms, 2000ms, 7);
  EXPECT_EQ(seldom_deep.word(1000500us), std::nullopt);
}

TEST(OuterStack, MeasuresAGapByTheThreadsOwnTimeInIt) {
  SimulatedStack sharing_a_cpu;
  sharing_a_cpu.sample_interval = 8ms;
  sharing_a_cpu.read_each_millisecond(1ms, 1500ms, 7);
  sharing_a_cpu.read_each_millisecond(1520ms, 3000ms, 7);
  EXPECT_EQ(sharing_a_cpu.word(1504ms), 7);
}

TEST(OuterStack, EndsARunAtAReadThatFailed) {
  SimulatedStack deep;
  deep.read_each_millisecond(1ms, 200ms, 7);
  deep.stack.add_read({Timestamp(200ms), Timestamp(200ms + 1us)}, {});
  deep.read_each_millisecond(201ms, 400ms, 7);
  EXPECT_EQ(deep.word(300500us), std::nullopt);
}

TEST(OuterStack, TellsWhenAPageIsNotBeingRead) {
  SimulatedStack deep;
  deep.read_each_millisecond(1ms, 400ms, 7);
  OuterStack::WordsAt words(deep.stack, Timestamp(100500us), OuterStack::Evidence::Enough);
  EXPECT_EQ(words.word_at(SimulatedStack::kPage + OuterStack::kPageBytes), std::nullopt);
  EXPECT_TRUE(words.has_missed_a_page());
}

// The worst case is a rare caller whose turns are shorter than the gaps between reads.
TEST(OuterStack, GivesFewerThanOneSampleInTwoHundredAFalseValueHoweverCallersAlternate) {
  constexpr Duration kTurn = 97us;
  for (const int turns_per_rare_one : {2, 10, 50, 100, 150, 200, 300, 500, 2000}) {
    const auto value_at = [&](Duration time) { return time / kTurn % turns_per_rare_one == 0 ? 1U : 2U; };
    std::minstd_rand random(turns_per_rare_one);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
    std::uniform_int_distribution<int> gap_us(250, 750);
    SimulatedStack deep;
    int samples = 0;
    int false_values = 0;
    for (Duration now{}, sampled_at{}; now < 10s; now += std::chrono::microseconds(gap_us(random))) {
      deep.read(now, value_at(now));
      for (; sampled_at + 200ms < now; sampled_at += 101us, ++samples)
        false_values += deep.word(sampled_at).value_or(value_at(sampled_at)) != value_at(sampled_at) ? 1 : 0;
    }
    EXPECT_LT(false_values, samples / 200) << "one turn in " << turns_per_rare_one;
  }
}

}  // namespace
}  // namespace rsvp
