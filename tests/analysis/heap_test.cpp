#include <gmock/gmock.h>

#include <bit>
#include <random>

#include "analysis/profile/frame_costs.h"
#include "analysis/wording/heap_wording.h"
#include "analysis/wording/warnings.h"
#include "support/heap_story.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using OwnBytes = std::map<std::string, std::uint64_t>;

constexpr HistoryLimits kFewBlocks{
    .stack_rows = 4, .fold_old_samples = true, .folded_stack_rows = 100, .blocks = 2048};

OwnBytes own_bytes(const Story& story, const Query& query) {
  const Snapshot state = story.snapshot();
  OwnBytes bytes;
  for (const FunctionTally& row : make_profile(state, query).functions) {
    if (row.self.samples > 0) bytes[state[row.function].name] = row.self.samples;
  }
  return bytes;
}

std::vector<std::string> growth_in(const Story& story, const Query& query = {}) {
  const Snapshot state = story.snapshot();
  std::vector<std::string> sentences;
  for (const HeapGrowth& growth : heap_growth(state, query)) sentences.push_back(growth_text(state, growth));
  return sentences;
}

class Heap : public testing::Test {
 protected:
  Story story;
  HeapStory heap{story};
};

TEST_F(Heap, HasWhatIsHeldAndAllocationsHaveAll) {
  heap.allocate("main;keep;operator new", 100, 400);
  heap.free(heap.allocate("main;drop", 5000));
  heap.allocate("work;keep", 64, 64, "worker");
  EXPECT_EQ(own_bytes(story, {.mode = Mode::Heap}), (OwnBytes{{"keep", 464}}));
  EXPECT_EQ(own_bytes(story, {.mode = Mode::Allocations}), (OwnBytes{{"keep", 464}, {"drop", 5000}}));
  EXPECT_EQ(own_bytes(story, {.threads = {"worker"}, .mode = Mode::Heap}), (OwnBytes{{"keep", 64}}));
  EXPECT_EQ(own_bytes(story, {.newest = 1, .mode = Mode::Heap}), (OwnBytes{{"keep", 464}}));
  EXPECT_THAT(own_bytes(story, {}), IsEmpty());

  const Profile profile = make_profile(story.snapshot(), {.mode = Mode::Heap});
  EXPECT_DOUBLE_EQ(profile.functions.front().blocks.blocks, 5);
  EXPECT_DOUBLE_EQ(profile.blocks.variance, 400 * 300);
}

TEST_F(Heap, OfARangeIsWhatItAllocatedAndStillHeldAtItsEnd) {
  heap.allocate("main;before", 1);
  const Timestamp after = story.wait(1s).now();
  story.wait(1ms);
  const BlockId inside = heap.allocate("main;freed_inside", 2);
  const BlockId later = heap.allocate("main;freed_later", 4);
  heap.allocate("main;kept", 8);
  story.wait(1s);
  heap.free(inside);
  const Timestamp until = story.wait(1s).now();
  story.wait(1ms);
  heap.free(later);
  heap.allocate("main;after", 16);
  EXPECT_EQ(own_bytes(story, {.after = after, .until = until, .mode = Mode::Heap}),
            (OwnBytes{{"freed_later", 4}, {"kept", 8}}));
  EXPECT_EQ(own_bytes(story, {.after = after, .mode = Mode::Heap}), (OwnBytes{{"kept", 8}, {"after", 16}}));
}

TEST_F(Heap, CountsNoBlockTwiceAndIgnoresUnknownFrees) {
  const BlockId block = heap.allocate("main;load", 100);
  heap.free(block);
  heap.free(block);
  heap.free({77});
  story.add(
      BlockAllocated{.id = {5}, .size = 30, .bytes = 30, .stack = story.stack("main;rest"), .is_new = false});
  story.add(BlockAllocated{
      .id = {6}, .size = 7, .bytes = 7, .stack = story.stack("main;burst"), .is_followed = false});
  EXPECT_EQ(own_bytes(story, {.mode = Mode::Heap}), (OwnBytes{{"rest", 30}}));
  EXPECT_EQ(own_bytes(story, {.mode = Mode::Allocations}), (OwnBytes{{"load", 100}, {"burst", 7}}));
  EXPECT_EQ(story.snapshot().heap.live_bytes, 30U);
  EXPECT_EQ(story.snapshot().heap.allocated_bytes, 107U);
}

TEST_F(Heap, NamesALeakByTheLineAboveItsWrappers) {
  heap.serve(1000);
  EXPECT_THAT(growth_in(story),
              ElementsAre("remember holds 2.0 MB, growing by 200 KB/s, and none of it has been freed."));
  const Snapshot state = story.snapshot();
  EXPECT_EQ(growth_place_text(state, heap_growth(state, {}).at(0)),
            "remember.cpp:41, called by handle < main");
  EXPECT_THAT(growth_in(story, {.threads = {"worker"}}), IsEmpty());
}

TEST(HeapCache, IsNoGrowthOnceItHasLevelledOff) {
  for (const std::size_t entries : {50, 300, 600, 900, 970}) {
    Story story;
    HeapStory(story).serve(1000, entries);
    EXPECT_THAT(growth_in(story), IsEmpty()) << entries;
  }
}

TEST(HeapCache, IsNoGrowthWhenSampledAtRandom) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Story story;
    HeapStory heap(story);
    std::vector<BlockId> entries(20'000);
    for (int step = 0; step < 100'000; ++step) {
      story.wait(100us);
      BlockId& entry = entries[random() % entries.size()];
      if (entry) heap.free(entry);
      entry = random() % 50 == 0 ? heap.allocate("main;put", 200, 10'000) : BlockId{};
    }
    EXPECT_THAT(growth_in(story.finish()), IsEmpty()) << seed;
  }
}

TEST_F(Heap, FindsALeakThatBeginsLateOrComesInSteps) {
  heap.serve(3000, 10);
  heap.serve(1000);
  EXPECT_THAT(growth_in(story), ElementsAre(HasSubstr("growing by 200 KB/s for the last 10.0 s")));

  Story stepped;
  HeapStory steps(stepped);
  for (int level = 0; level < 8; ++level) {
    stepped.wait(1s);
    steps.allocate("main;load_level", 1 << 20);
    stepped.wait(4s);
  }
  EXPECT_THAT(growth_in(stepped.finish()), ElementsAre(HasSubstr("load_level holds 8.0 MB")));
}

TEST_F(Heap, IsNoGrowthWhereItFillsAndEmptiesAgainAndAgain) {
  for (int round = 0; round < 3; ++round) {
    std::vector<BlockId> batch;
    for (int i = 0; i < 300; ++i) {
      batch.push_back(heap.allocate("main;batch", 10'000));
      story.wait(10ms);
    }
    if (round < 2) std::ranges::for_each(batch, [this](BlockId block) { heap.free(block); });
  }
  EXPECT_THAT(growth_in(story.finish()), IsEmpty());
}

TEST(HeapArray, GrowsOnlyWhileItIsStillBeingFilled) {
  for (const std::uint64_t last_step : {70, 100}) {
    Story story;
    HeapStory heap(story);
    BlockId array = heap.allocate("main;append", 100'000);
    for (std::uint64_t step = 1; step <= 100; ++step) {
      story.wait(100ms).add(ResourcesRead{{.resident_bytes = 100'000 * std::min(step, last_step)}});
      if (std::has_single_bit(step))
        heap.free(std::exchange(array, heap.allocate("main;append", 200'000 * step)));
    }
    EXPECT_EQ(growth_in(story.finish()).size(), last_step == 100 ? 1U : 0U);
  }
}

TEST_F(Heap, AtTheEndIsTheLargestThatWasHeldAtOneOfTheLastExits) {
  heap.allocate("main;shell", 100);
  for (std::uint32_t child = 1; child <= 5; ++child) {
    story.wait(100ms).add(ProcessFound{{}, {child}});
    const BlockId block = heap.allocate("main;tool", child == 3 ? 5000 : 1000);
    story.wait(100ms).add(ProcessExited{{0}, {child}}).wait(1ns).add(BlockFreed{block, true});
  }
  EXPECT_EQ(own_bytes(story, {.mode = Mode::Heap}), (OwnBytes{{"shell", 100}}));
  story.finish().add(ProcessExited{{0}}).wait(1ns).add(BlockFreed{{0}, true});
  EXPECT_EQ(own_bytes(story, {.mode = Mode::Heap}), (OwnBytes{{"shell", 100}, {"tool", 5000}}));
  EXPECT_THAT(held_text(story.snapshot()), HasSubstr("5.0 KB (±1%) in 2 blocks was still held at the exit."));
}

TEST_F(Heap, SaysWhatCoarseSamplingMayHaveMissed) {
  heap.allocate("main;load", 1 << 20);
  heap.free(heap.allocate("main;churn", 64, 1 << 20));
  EXPECT_THAT(
      held_text(story.snapshot()),
      HasSubstr(
          "1.0 MB (±300%) in about 1 block is still held. Code that holds under 3.0 MB may be missing."));
}

TEST(HeapHistory, KeepsWhatIsHeldAndTheTotalsBeyondItsLimit) {
  Story story(kFewBlocks);
  HeapStory heap(story);
  const BlockId first = heap.allocate("main;early", 1000);
  heap.allocate("main;forever", 24);
  heap.serve(30'000, 200);
  const HeapHistory kept = story.snapshot().heap;
  EXPECT_LT(kept.all.recent.size() + kept.older.recent.size(), 6000U);
  EXPECT_EQ(own_bytes(story, {.mode = Mode::Heap}),
            (OwnBytes{{"early", 1000}, {"forever", 24}, {"xmalloc", 200 * 2048}}));
  heap.free(first);
  EXPECT_EQ(story.snapshot().heap.live_bytes, 24U + 200 * 2048);
  EXPECT_EQ(own_bytes(story, {.mode = Mode::Allocations}).at("parse"), 30'000U * 10'240);
  EXPECT_THAT(growth_in(story), IsEmpty());
}

TEST(HeapHistory, FindsALeakOverMoreTimeThanItKeepsEveryBlockOf) {
  Story story(kFewBlocks);
  HeapStory(story).serve(10'000);
  EXPECT_THAT(growth_in(story),
              ElementsAre("remember holds 20 MB, growing by 200 KB/s, and none of it has been freed."));
}

TEST_F(Heap, TellsChurnAndWhatEachFrameAndTransactionAllocates) {
  story.add(FrameSourceChanged{{FrameSource::Kind::Markers}}).frame();
  for (std::uint64_t i = 0; i < 100; ++i) {
    story.add(TransactionBegan{TransactionSource::Markers, {i}, story.thread("main"), "request"});
    heap.serve(1);
    heap.allocate("work;log", 1000, 1000, "worker");
    story.wait(1ms).add(TransactionEnded{TransactionSource::Markers, {i}, story.thread("main")}).frame();
  }
  const Snapshot state = story.finish().snapshot();
  EXPECT_EQ(mean_allocation_text(state.transactions.at(0).allocated), "12 KB in 18 blocks");
  EXPECT_EQ(mean_allocation_text(allocated_in_frames(state)), "13 KB in 19 blocks");
  EXPECT_EQ(
      churn_text(state, heap_churn(state).value()),
      "53% of the blocks are freed within 1 ms, which is 909 blocks a second. parse makes 100% of those.");

  const Query query{.mode = Mode::Allocations};
  const FrameCosts costs = frame_costs(state, query, make_profile(state, query), false);
  EXPECT_EQ(costs.costs.at(story.function("parse").value).sum,
            10'240 * static_cast<std::int64_t>(costs.frames));
  EXPECT_GT(costs.frames, 90U);
}

TEST_F(Heap, StandsBesideTheResidentSize) {
  heap.allocate("main;load", 3 << 20);
  story.add(ResourcesRead{{.resident_bytes = 10 << 20}});
  EXPECT_THAT(held_text(story.snapshot()), HasSubstr("3.0 MB (±1%) in 1 block is still held. The resident "
                                                     "size is 10 MB. The other 7.0 MB may be code"));
  heap.allocate("main;reserve", 1 << 30);
  EXPECT_THAT(held_text(story.snapshot()), HasSubstr("is only 10 MB, so some of that is untouched"));
}

TEST(HeapWarnings, SayWhatIsUnknownOnlyInTheHeapsModes) {
  const auto codes = [](const Story& story, Mode mode) {
    const Snapshot state = story.snapshot();
    std::vector<std::string> found;
    for (const Warning& warning : warnings_for(state, make_profile(state, {.mode = mode})))
      found.push_back(warning.code);
    return found;
  };
  Story story;
  EXPECT_THAT(codes(story, Mode::Heap), ElementsAre("heap_unwatched"));
  const HeapStory attached(story, {.has_probes = true, .began_late = true});
  EXPECT_THAT(codes(story, Mode::Heap), ElementsAre("heap_began_late"));
  EXPECT_THAT(codes(story, Mode::Cpu), IsEmpty());
}

}  // namespace
}  // namespace rsvp::test
