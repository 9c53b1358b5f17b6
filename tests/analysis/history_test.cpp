#include <gmock/gmock.h>

#include "analysis/process/rates.h"
#include "analysis/process/threads.h"
#include "analysis/profile/profile.h"
#include "analysis/wording/wording.h"
#include "support/story.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

// Stack number n is unlike any other, and ends in one of two leaves.
std::string novel_stack(int number) {
  std::string stack = "main";
  for (int bit = 0; bit < 16; ++bit) stack += (number >> bit & 1) != 0 ? ";left" : ";right";
  return stack + (number % 4 == 0 ? ";rare" : ";common");
}

TEST(History, ASnapshotDoesNotChange) {
  test::Story story({.samples = 1024, .folded_stack_rows = 100});
  story.samples(10, "main;early");
  const Snapshot frozen = story.snapshot();
  for (int i = 0; i < 5000; ++i) story.samples(1, novel_stack(i));

  const Profile profile = make_profile(frozen, {});
  EXPECT_EQ(profile.total.samples, 10U);
  EXPECT_EQ(frozen[profile.functions[0].function].name, "early");
}

TEST(History, ForgetsTheStacksOfSamplesThatItDrops) {
  test::Story story({.samples = 1024, .folded_stack_rows = 100});
  for (int i = 0; i < 30'000; ++i) story.samples(1, novel_stack(i));
  const Snapshot snapshot = story.snapshot();
  EXPECT_LE(snapshot.cpu.recent.size(), 2048U);
  EXPECT_LT(snapshot.stacks.size(), 30'000U);
  EXPECT_EQ(locations_of(snapshot.stacks, snapshot.cpu.recent.back().stack),
            story.stack(novel_stack(29'999)));
}

TEST(History, EverNewStacksShortenItRatherThanGrowIt) {
  test::Story story({.stack_rows = 20'000, .folded_stack_rows = 100});
  for (int i = 0; i < 60'000; ++i) story.samples(1, novel_stack(i));
  EXPECT_LT(story.snapshot().stacks.size(), 40'000U);
  EXPECT_GT(story.snapshot().cpu.recent.size(), 1024U);
}

TEST(History, AFoldedRunKeepsEveryOwnSampleInBoundedMemory) {
  test::Story story(
      {.samples = 1024, .fold_old_samples = true, .folded_stack_rows = 2000, .ended_threads = 50});
  story.samples(5000, "main;steady");
  for (int i = 0; i < 20'000; ++i) {
    const ThreadId thread = story.new_thread("worker", true);
    story.samples(1, novel_stack(i), "worker").add(ThreadEnded{thread});
  }
  const Snapshot snapshot = story.snapshot();
  const Profile profile = make_profile(snapshot, {});

  EXPECT_EQ(profile.total.samples, 25'000U);
  EXPECT_EQ(profile.functions[0].self.samples, 15'000U);
  EXPECT_EQ(make_profile(snapshot, {.threads = {"worker"}}).total.samples, 20'000U);
  EXPECT_GT(profile.trimmed.samples, 0U);
  EXPECT_EQ(incoming_tree(profile.tree, story.function("steady"))[NodeId{1}].function,
            story.function("main"));
  EXPECT_LT(snapshot.stacks.size(), 40'000U);
  EXPECT_LT(snapshot.threads.size(), 4000U);
}

TEST(History, CodeIsGroupedByModuleUntilItHasAName) {
  test::Story story;
  story.stack("main");
  story.add(LocationFound{{9}, {0}, {0x1234}}).add(Sample{story.thread("main"), 1ms, {{9}}});
  EXPECT_EQ(story.snapshot()[make_profile(story.snapshot(), {}).functions[0].function].name, "[game]");
  story.add(LocationNamed{{9}, {{story.function("late")}}});
  EXPECT_EQ(make_profile(story.snapshot(), {}).functions[0].function, story.function("late"));
}

TEST(Threads, ABlockedOneIsInTheLibraryCallThatItMade) {
  test::Story story;
  const ThreadId id = story.thread("main");
  story.samples(1, "main;compute")
      .add(ThreadSeenBlocked{
          id, story.stack("main;take_job+std::condition_variable::wait;libc.so!cond_wait;libc.so!futex")});
  story.add(ThreadRead{id, ThreadState::Sleeping});
  const ThreadPlace blocked = place_of(story.snapshot(), story.snapshot().threads[0]);
  EXPECT_EQ(blocked.function, story.function("libc.so!cond_wait"));
  EXPECT_EQ(blocked.caller, story.function("take_job"));
  story.add(ThreadSeenBlocked{id, story.stack("libc.so!start;main;paint")});
  EXPECT_EQ(place_of(story.snapshot(), story.snapshot().threads[0]).function, story.function("paint"))
      << "stopped in its own code";
  story.add(ThreadRead{id, ThreadState::Running});
  EXPECT_EQ(place_of(story.snapshot(), story.snapshot().threads[0]).function, story.function("compute"));
}

TEST(Rates, ComeFromDifferencesBetweenReadings) {
  test::Story story;
  story.add(ResourcesRead{{.cpu_time = 10s, .minor_faults = 1000}});
  story.wait(100ms).add(ResourcesRead{{.cpu_time = 10s + 150ms, .minor_faults = 1050}});
  story.wait(100ms).add(ResourcesRead{{.cpu_time = 10s + 170ms, .minor_faults = 1050}});
  const Snapshot snapshot = story.snapshot();
  EXPECT_DOUBLE_EQ(whole_run_rates(snapshot)->cpu_load, 0.85);
  EXPECT_DOUBLE_EQ(rates_between(snapshot.totals.readings[0], snapshot.totals.readings[1]).minor_faults, 500);
  EXPECT_FALSE(whole_run_rates(snapshot)->io);
  EXPECT_DOUBLE_EQ(*idle_share(snapshot, snapshot.start), 0.4);
}

TEST(Wording, RoundsWithoutOverflowingItsUnit) {
  EXPECT_EQ(count_text(1234567), "1,234,567");
  EXPECT_EQ(amount_text(999.7), "1.0k");
  EXPECT_EQ(bytes_text(298.0 * 1024 * 1024), "298 MB");
  EXPECT_EQ(duration_text(107s), "1:47");
  EXPECT_EQ(duration_text(59990ms), "1:00");
}

}  // namespace
}  // namespace rsvp
