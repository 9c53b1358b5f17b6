#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "analysis/segments/function_times.h"
#include "analysis/segments/stack_chart.h"
#include "analysis/segments/wake_up.h"
#include "support/story.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Segments : public testing::Test {
 protected:
  Segments() { begin({}); }

  void begin(const HistoryLimits& limits) {
    story = test::Story(limits);
    start = story.now();
    story.switches("main", Activity::Running);
  }

  SegmentSource source() {
    return SegmentSource(std::make_shared<const Snapshot>(story.add(CaughtUp{}).snapshot()));
  }
  TimeRange all() const { return {start, story.now()}; }
  std::string text_of(const TimeRange& time) const {
    return fmt::format("{:.4g}-{:.4g}", to_milliseconds(time.after - start),
                       to_milliseconds(time.until - start));
  }

  std::vector<Segment> read(const TimeRange& range, Duration grain, const std::string& name = "main") {
    const ThreadId thread = story.thread(name);
    return source().read({&thread, 1}, range, grain).front();
  }

  // Such as "draw 0-4.5", in milliseconds. One that stands for many calls is in brackets.
  std::vector<std::string> row(std::size_t depth, const TimeRange& range, Duration grain = {}) {
    const Snapshot snapshot = source().snapshot();
    const StackChart chart(snapshot, {}, read(range, grain));
    std::vector<std::string> slices;
    for (const CallSlice& slice : chart.slices(snapshot, depth, 1, false)) {
      const std::string name = slice.function ? snapshot[slice.function].name : "waiting";
      slices.push_back((slice.is_mixed ? "(" + name + ")" : name) + " " + text_of(slice.time));
    }
    return slices;
  }

  // Of 16 ms each.
  void frames(int count) {
    for (int i = 0; i < count; ++i) {
      story.samples(3, "main;update;step")
          .samples(5, "main;draw;fill")
          .blocks("main", WaitKind::Sleep, "main;pace;libc.so!nanosleep");
      story.wait(8ms).wakes("main");
      if (i % 6 == 0) story.add(CaughtUp{});
    }
  }

  test::Story story;
  Timestamp start;
};

TEST_F(Segments, ACallEndsHalfwayBetweenTwoSamplesAndAWaitWhereItDid) {
  story.samples(4, "main;update@3").samples(2, "main;update@4").samples(3, "main;draw").wait(300us);
  story.blocks("main", WaitKind::Disk, "main;load;libc.so!read")
      .wait(20ms)
      .wakes("main")
      .samples(2, "main;draw");
  EXPECT_THAT(row(0, all()), ElementsAre("main 0-31.3"));
  EXPECT_THAT(row(1, all()), ElementsAre("update 0-6.5", "draw 6.5-9.3", "load 9.3-29.3", "draw 29.3-31.3"));
  EXPECT_THAT(row(3, all()), ElementsAre("waiting 9.3-29.3"));

  const Snapshot snapshot = story.snapshot();
  const std::vector<CallSlice> slices =
      StackChart(snapshot, {}, read(all(), {})).slices(snapshot, 1, 1, false);
  EXPECT_EQ(slices[0].end_doubt, 500us);
  EXPECT_EQ(slices[2].begin_doubt + slices[2].end_doubt, 0us);
}

TEST_F(Segments, AWaitIsWholeHoweverLittleOfItIsRead) {
  story.samples(1, "main")
      .blocks("main", WaitKind::Disk, "main;libc.so!read")
      .wait(2s)
      .wakes("main")
      .samples(1, "main");
  for (const Duration grain : {Duration{}, Duration(20ms)})
    EXPECT_THAT(row(2, {start + 900ms, start + 1000ms}, grain), ElementsAre("waiting 1-2001"));
}

TEST_F(Segments, TimeWithoutSamplesIsUnknownUnlessItIsBrief) {
  story.samples(3, "main;work").wait(2ms).samples(3, "main;work").wait(50ms).samples(3, "main;work");
  EXPECT_THAT(row(0, all()), ElementsAre("main 0-8.5", "[no stack] 8.5-58.5", "main 58.5-61"));
}

TEST_F(Segments, TwoWaitsInOnePlaceAreTwoCalls) {
  for (int i = 0; i < 2; ++i)
    story.blocks("main", WaitKind::Lock, "main;serve;libc.so!sem_wait").wait(10ms).wakes("main").wait(200us);
  EXPECT_THAT(row(1, all()), ElementsAre("serve 0-20.2"));
  EXPECT_THAT(row(2, all()), ElementsAre("sem_wait 0-10", "sem_wait 10.2-20.2"));
}

TEST_F(Segments, AThreadThatNeverSwitchesRunsWhereItIsSampled) {
  story.samples(100, "spin", "worker").wait(100ms);
  const std::vector<Segment> segments = read(all(), 5ms, "worker");
  EXPECT_EQ(segments[1].running, Segment::kWhole);
  EXPECT_EQ(segments.back().running + segments.back().runnable + segments.back().waiting, 0);
  EXPECT_EQ(segments.back().stack, kNoStack);
}

TEST_F(Segments, StandardCodeShowsOnlyAsTheCallThatEndsAStack) {
  story.samples(2, "libc.so!_start;main;std::invoke+std::apply;job;std::sort+std::swap;libc.so!memcpy");
  EXPECT_THAT(row(1, all()), ElementsAre("job 0-2"));
  EXPECT_THAT(row(2, all()), ElementsAre("std::sort 0-2"));
  EXPECT_THAT(row(3, all()), ElementsAre());
}

TEST_F(Segments, ZoomedOutALongCallStillShowsEvenIfItIsInlined) {
  frames(2000);
  for (int i = 0; i < 20; ++i) story.samples(1, "main+autosave@1").samples(1, "main+autosave+compress@2");
  frames(2000);
  const std::vector<std::string> slices = row(1, all(), 1s);
  EXPECT_THAT(slices,
              ElementsAre(HasSubstr("(pace)"), testing::StartsWith("autosave 3"), HasSubstr("(pace)")));
  EXPECT_THAT(row(0, all(), 1s), testing::SizeIs(1));
  EXPECT_THAT(row(3, all(), 1s), Contains(HasSubstr("(waiting)")));

  const auto whole =
      find_call(source(), {}, story.thread("main"), {story.function("main"), story.function("autosave")},
                {start + 31s, start + 33s});
  ASSERT_TRUE(whole);
  EXPECT_NEAR(to_milliseconds(whole->length()), 40, 1);
}

TEST_F(Segments, AStrayIncompleteStackBreaksNoCallWhenZoomedOut) {
  frames(200);
  story.samples(1, "lost", "main", StackEnd::NoUnwindData);
  frames(200);
  EXPECT_THAT(row(0, all(), 100ms), ElementsAre(testing::StartsWith("main 0-")));
  EXPECT_THAT(row(0, {start + 3190ms, start + 3210ms}), Contains(HasSubstr("[incomplete]")));
}

TEST_F(Segments, ACallIsFoundWholeFromAnyPartOfIt) {
  story.samples(5, "main;a").samples(300, "main;b;c").samples(300, "main;b;d").samples(5, "main;a");
  const auto whole =
      find_call(source(), {}, story.thread("main"), {story.function("main"), story.function("b")},
                {start + 100ms, start + 100100us});
  EXPECT_EQ(text_of(whole.value_or(TimeRange{})), "5.5-605.5");
}

TEST_F(Segments, CoarseLevelsOutlastTheSamplesAndTheSwitches) {
  begin({.samples = 2000, .stack_rows = 1000, .switches = 300, .folded_stack_rows = 20, .segments = 512});
  frames(100);
  story.samples(400, "main;stall");
  for (int i = 0; i < 40; ++i) {
    frames(100);
    story.samples(1, fmt::format("main;once{}", i));
  }
  const Snapshot snapshot = source().snapshot();
  ASSERT_GT(snapshot.cpu.kept_since(), start + 30s);
  ASSERT_GT(snapshot.detail->levels[0].since, start + 30s);
  EXPECT_EQ(segments_since(snapshot), start);
  EXPECT_THAT(row(1, {start + 1500ms, start + 2100ms}, 1ms), Contains(testing::StartsWith("stall ")));
}

// Whatever the level, they tile the time, keep each state's share, and are as few as the grain asks for.
TEST_F(Segments, AtEveryGrainTheyAddUpToWhatHappened) {
  std::mt19937 random(7);  // NOLINT(cert-msc*): the test must repeat
  Duration waited{};
  for (int i = 0; i < 6000; ++i) {
    story.samples(static_cast<int>(random() % 6), fmt::format("main;f{};g{}", random() % 3, random() % 3))
        .wait(1us * (1 + random() % 900));
    const Duration wait = random() % 100 == 0 ? 1ms * (random() % 900) : 1us * (random() % 3000);
    story.blocks("main", WaitKind::Lock, "main;libc.so!sem_wait").wait(wait).wakes("main");
    waited += wait;
    if (i % 15 == 0) story.add(CaughtUp{});
  }
  for (const Duration grain :
       {Duration{}, Duration(2ms), Duration(10ms), Duration(50ms), Duration(300ms), Duration(3s)}) {
    const std::vector<Segment> segments = read(all(), grain);
    Timestamp reached = start;
    double waiting = 0;
    for (const Segment& segment : segments) {
      ASSERT_EQ(segment.begin, std::exchange(reached, segment.end)) << to_milliseconds(grain);
      waiting += to_seconds(segment.length()) * segment.waiting / Segment::kWhole;
    }
    EXPECT_EQ(reached, story.now());
    EXPECT_NEAR(waiting, to_seconds(waited), 0.005 * to_seconds(waited)) << to_milliseconds(grain);
    if (grain > Duration{}) {
      EXPECT_LE(std::ssize(segments), 2 * (all().length() / grain + 1));
    }
  }
}

TEST_F(Segments, AFunctionIsMarkedWhereverItRanHoweverBriefly) {
  frames(500);
  story.samples(1, "main;update;step;rare;leaf");
  frames(500);
  const FunctionId rare = story.function("rare");
  const auto snapshot = std::make_shared<const Snapshot>(story.snapshot());
  std::vector<bool> wanted(snapshot->functions.size());
  wanted[rare.value] = true;
  const ThreadId thread = story.thread("main");
  for (const Duration grain : {Duration(10us), Duration(1s)}) {
    const std::vector<TimeRange> times =
        FunctionTimes(snapshot, wanted).read({&thread, 1}, all(), grain).front();
    ASSERT_EQ(times.size(), 1);
    EXPECT_TRUE(times[0].holds({start + 8001ms, start + 8001ms}));
  }
}

TEST_F(Segments, AFunctionsMarkEndsAtAnotherSampleButNotAtASkippedTick) {
  story.samples(5, "main;draw").wait(900us).samples(5, "main;draw");
  story.samples(1, "main;update").samples(5, "main;draw");
  const FunctionId draw = story.function("draw");
  const auto snapshot = std::make_shared<const Snapshot>(story.snapshot());
  std::vector<bool> wanted(snapshot->functions.size());
  wanted[draw.value] = true;
  const ThreadId thread = story.thread("main");
  const std::vector<TimeRange> times =
      FunctionTimes(snapshot, wanted).read({&thread, 1}, all(), 10us).front();
  ASSERT_EQ(times.size(), 2);
  EXPECT_EQ(text_of(times[0]), "0.5-11.4");
}

TEST_F(Segments, AWaitLeadsToItsWakerAndWorkToTheWaitBeforeIt) {
  story.blocks("loader", WaitKind::Lock, "serve;libc.so!sem_wait")
      .samples(2, "main;update")
      .wakes("loader", "main");
  story.blocks("main", WaitKind::Lock, "main;fetch;libc.so!sem_wait")
      .samples(48, "serve;decode", "loader")
      .wakes("main", "loader");
  story.samples(5, "main;draw");
  const SegmentSource run = source();
  for (const TimeRange& range : {all(), TimeRange{start + 52ms, start + 54ms}}) {
    const std::optional<EndedWait> wait = main_wait_in(run, story.thread("main"), range);
    ASSERT_TRUE(wait);
    EXPECT_EQ(text_of(wait->time) + " " + text_of(wait->waker_time), "2-50 2-50");
    EXPECT_EQ(wait->waker.thread, story.thread("loader"));
    EXPECT_EQ(functions_of(run.snapshot(), wait->waker_stack).back(), story.function("decode"));
  }
  // A sample from before the waker's own wait says nothing about the wake-up.
  story.blocks("main", WaitKind::Lock, "main;libc.so!sem_wait")
      .blocks("loader", WaitKind::Sleep, "serve;libc.so!sleep");
  story.wait(5ms).wakes("loader").wait(100us).wakes("main", "loader");
  const std::optional<EndedWait> second =
      main_wait_in(source(), story.thread("main"), {start + 56ms, story.now()});
  ASSERT_TRUE(second);
  EXPECT_TRUE(second->waker_had_waited);
}

TEST_F(Segments, ASnapshotKeepsItsSwitchesWhileTheHistoryGoesOn) {
  begin({.switches = 2000});
  frames(100);
  const SegmentSource frozen = source();
  const TimeRange then = all();
  const ThreadId thread = story.thread("main");
  const std::size_t count = frozen.read({&thread, 1}, then, {}).front().size();
  frames(3000);
  EXPECT_EQ(frozen.read({&thread, 1}, then, {}).front().size(), count);
  EXPECT_THAT(row(3, then), Not(Contains(HasSubstr("waiting"))));
}

}  // namespace
}  // namespace rsvp
