#include <gmock/gmock.h>

#include "analysis/process/rates.h"
#include "analysis/wording/warnings.h"
#include "frame_story.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using OwnCounts = std::map<std::string, std::uint64_t>;

OwnCounts own_counts(const Story& story, const Query& query) {
  const Snapshot state = story.snapshot();
  OwnCounts counts;
  for (const FunctionTally& row : make_profile(state, query).functions) {
    if (row.self.samples > 0) counts[state[row.function].name] = row.self.samples;
  }
  return counts;
}

std::string advice_for(const Story& story, const Query& query) {
  const Snapshot state = story.snapshot();
  std::string all;
  for (const Warning& warning : warnings_for(state, make_profile(state, query)))
    all += text_of(warning) + "\n";
  return all;
}

void take_faults(Story& story, std::uint64_t faults, const std::string& stack,
                 const std::string& thread = "main") {
  story.wait(1ms).add(StackCounted{story.thread(thread), faults, story.stack(stack)});
}

void sample_in_kernel(Story& story, const std::string& stack, const std::string& kernel_stack) {
  story.wait(1ms).add(
      Sample{story.thread("main"), 1ms, story.stack(stack), StackEnd::Entry, story.stack(kernel_stack)});
}

TEST(MemoryMode, CountsFaultsByRangeThreadAndMerge) {
  Story story;
  story.samples(50, "main;draw");
  take_faults(story, 13, "main;load;libc.so!memset");
  const Timestamp spike = story.now();
  take_faults(story, 509, "work;decode", "worker");
  take_faults(story, 26, "main;load");
  story.wait(1ms).add(StackCounted{{}, 100, {kNoStackLocation}});

  constexpr Mode kMemory = Mode::Memory;
  EXPECT_EQ(own_counts(story, {.mode = kMemory}),
            (OwnCounts{{"memset", 13}, {"decode", 509}, {"load", 26}, {"[no stack]", 100}}));
  EXPECT_EQ(own_counts(story, {.after = spike, .until = spike + 1ms, .mode = kMemory}),
            (OwnCounts{{"decode", 509}}));
  EXPECT_EQ(own_counts(story, {.newest = 1, .threads = {"main"}, .mode = kMemory}),
            (OwnCounts{{"load", 26}}));
  EXPECT_EQ(own_counts(story, {.threads = {"main"}, .mode = kMemory, .merged_names = {"memset"}}),
            (OwnCounts{{"load", 39}}));
  EXPECT_EQ(own_counts(story, {}), (OwnCounts{{"draw", 50}}));

  const Profile profile = make_profile(story.snapshot(), {.mode = kMemory});
  EXPECT_EQ(profile.threads.size(), 2);
  EXPECT_DOUBLE_EQ(profile.threads[0].tally.share_of(profile.total), 509.0 / 648);
  EXPECT_THAT(advice_for(story, {.mode = kMemory}), testing::HasSubstr("of the page faults have no stack"));
}

TEST(MemoryMode, FoldsOldFaultsAndKernelFramesThroughShrinking) {
  Story story({.samples = 1024, .fold_old_samples = true, .folded_stack_rows = 40});
  for (int i = 0; i < 5000; ++i) {
    take_faults(story, 3, "main;caller" + std::to_string(i % 100) + ";grow");
    sample_in_kernel(story, "main;write", "[kernel]!entry;[kernel]!copy");
  }
  EXPECT_LT(story.snapshot().counts_of(Mode::Memory).recent.size(), 2048);
  EXPECT_EQ(own_counts(story, {.mode = Mode::Memory}), (OwnCounts{{"grow", 15000}}));
  EXPECT_EQ(own_counts(story, {}), (OwnCounts{{"write", 5000}}));
  EXPECT_EQ(own_counts(story, {.with_kernel_frames = true}), (OwnCounts{{"copy", 5000}}));
}

TEST(MemoryMode, AHitchScopesFaultsAndKernelFrames) {
  FrameStory story;
  take_faults(story, 7, "main;start");
  story.play(60).work(50, "main;run;load");
  take_faults(story, 509, "main;run;load");
  for (int i = 0; i < 30; ++i) sample_in_kernel(story, "main;run;load", "[kernel]!fault;[kernel]!clear_page");
  story.end_frame().play(60).finish();

  const Scope hitches{Scope::Kind::AllHitches};
  EXPECT_EQ(own_counts(story, {.mode = Mode::Memory, .scope = hitches}), (OwnCounts{{"load", 509}}));
  EXPECT_EQ(own_counts(story, {.scope = hitches}), (OwnCounts{{"load", 80}}));
  EXPECT_EQ(own_counts(story, {.scope = hitches, .with_kernel_frames = true}),
            (OwnCounts{{"load", 50}, {"clear_page", 30}}));
}

TEST(KernelTime, IsExplainedOnlyWhenAskedFor) {
  Story story;
  story.samples(5, "main")
      .add(Warning{"uncoded", Topic::Kernel, {"hidden names"}})
      .add(Warning{"uncoded", Topic::Memory, {"no perf"}});
  EXPECT_EQ(advice_for(story, {}), "");
  EXPECT_EQ(advice_for(story, {.mode = Mode::Memory}), "no perf\n");
  EXPECT_EQ(advice_for(story, {.with_kernel_frames = true}), "hidden names\n");
  story.add(SamplingChanged{{.includes_kernel_time = false, .abilities = abilities_of_perf(false)}});
  EXPECT_THAT(advice_for(story, {.with_kernel_frames = true}), testing::HasSubstr("take root"));
  story.add(SamplingChanged{{.sampler = Sampler::Suspending, .abilities = abilities_of_suspending(true)}});
  EXPECT_THAT(advice_for(story, {.with_kernel_frames = true}), testing::HasSubstr("ptrace cannot"));
}

TEST(NetworkRates, CountNothingTwiceAndCarryTheirDoubt) {
  Story story;
  story.add(ResourcesRead{{.io = IoCounters{}, .network = NetworkCounters{}}});
  const IoCounters io{.read_bytes = 1000, .written_bytes = 20};
  story.wait(1s).add(ResourcesRead{{.io = io, .network = NetworkCounters{400, 600, true}}});
  story.wait(1s).add(ResourcesRead{{.io = io, .network = NetworkCounters{400, 600, false}}});
  const Rates rates = *whole_run_rates(story.snapshot());
  EXPECT_EQ(rates.network->in, 200);
  EXPECT_TRUE(rates.network->is_estimated);
  EXPECT_FALSE(recent_rates(story.snapshot(), 1s)->network->is_estimated);
  EXPECT_EQ(all_traffic(rates)->in, 500);
  EXPECT_EQ(all_traffic(rates)->out, 300);
}

TEST(PausedTarget, LeavesNoHitchWaitOrSlowTransaction) {
  FrameStory story;
  story.play(60).add(TransactionBegan{TransactionSource::Markers, {1}, story.thread("main"), "request"});
  story.usual_work().add(TargetPaused{true});
  story.sleep(5000, WaitKind::Other, "main;run;stopped").add(CaughtUp{});
  EXPECT_TRUE(story.snapshot().is_paused);
  story.add(TargetPaused{false});
  story.sleep(12, WaitKind::Sleep, "main;run;pace;libc.so!nanosleep");
  story.add(TransactionEnded{TransactionSource::Markers, {1}, story.thread("main")});
  story.end_frame().play(60).finish();

  const Snapshot state = story.snapshot();
  EXPECT_FALSE(state.is_paused);
  EXPECT_EQ(state.now - state.start, 121 * 16ms);
  EXPECT_TRUE(state.frames.hitches.empty());
  EXPECT_EQ(state.frames.recent.size(), 121);
  EXPECT_EQ(state.transactions.at(0).kept.at(0)->length(), 16ms);
  EXPECT_EQ(own_counts(story, {.mode = Mode::Wait}), (OwnCounts{{"nanosleep", 121 * 12}}));
}

TEST(PausedTarget, LeavesNoDipOrSpikeInTheRates) {
  Story story;
  Resources used;
  bool is_paused = false;
  for (int ms = 0; ms < 3000; ++ms, story.wait(1ms)) {
    if (ms == 502 || ms == 1299 || ms == 1750 || ms == 2400) story.add(TargetPaused{is_paused = !is_paused});
    if (ms % 100 == 0) story.add(ResourcesRead{used});
    used.cpu_time += is_paused ? 0us : 500us;
    used.profiler_cpu_time += 10us;
  }
  const auto readings = story.snapshot().totals.readings;
  EXPECT_EQ(readings.size(), 15);  // the first reading after each pause comes too soon
  for (std::size_t i = 1; i < readings.size(); ++i) {
    const Rates rates = rates_between(readings[i - 1], readings[i]);
    EXPECT_NEAR(rates.cpu_load, 0.5, 1e-9);
    EXPECT_LT(rates.profiler_load, 0.02);
  }
}

TEST(HistorySpan, KeepsFiveMinutesAndLetsOlderSamplesGo) {
  const HistoryLimits usual;
  EXPECT_GE(usual.samples, 8 * 300 * kDefaultRateHz);
  EXPECT_GE(usual.readings * 100ms, 5min);

  Story story({.old_samples = 1024});
  for (int tenth = 0; tenth < 6000; ++tenth) story.samples(2, "main").wait(98ms);
  const Snapshot state = story.snapshot();
  EXPECT_GT(state.now - state.cpu.recent.front().time, 5min);
  EXPECT_LT(state.now - state.cpu.recent.front().time, 7min);
}

TEST(SystemCalls, ThatAreEstimatedAreAtLeastTheReadsAndWrites) {
  const Resources before{.io = IoCounters{}, .system_calls = SystemCallCount{}};
  const auto calls_with = [&](const SystemCallCount& count) {
    const Resources after{.io = IoCounters{.read_calls = 200, .write_calls = 300}, .system_calls = count};
    const SystemCalls calls = system_calls_between(before, after).value();
    return std::pair(calls.count, calls.is_estimated);
  };
  EXPECT_THAT(calls_with({.calls = 0, .estimates = 1}), testing::Pair(500, true));
  EXPECT_THAT(calls_with({.calls = 900, .estimates = 1}), testing::Pair(900, true));
  EXPECT_THAT(calls_with({.calls = 499}), testing::Pair(499, false));
}

}  // namespace
}  // namespace rsvp::test
