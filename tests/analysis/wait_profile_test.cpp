#include "analysis/path_story.h"
#include "analysis/profile/profile.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using test::PathStory;

Duration time_in(PathStory& story, const Query& query, const std::string& function) {
  for (const FunctionTally& row : make_profile(story.snapshot(), query).functions) {
    if (row.function == story.function(function)) return row.total.time();
  }
  return {};
}

Duration time_of_kind(const Profile& profile, WaitKind kind) {
  return profile.waits.by_kind.at(static_cast<std::size_t>(kind));
}

TEST(WaitProfile, WeighsWaitsByTimeAndShowsRunnableApart) {
  PathStory story;
  story.samples(10, "main;compute")
      .blocks("main", WaitKind::Disk, "main;load;libc.so!read+libc.so!inlined;libc.so!helper")
      .wait(60ms);
  story.switches("main", Activity::Runnable).wait(5ms).switches("main", Activity::Running);
  story.blocks("main", WaitKind::Sleep, "main;nap;libc.so!nanosleep").wait(25ms).finish();

  const Profile waits = make_profile(story.snapshot(), {.mode = Mode::Wait});
  EXPECT_EQ(waits.total, (Tally{90, 90ms}));
  EXPECT_EQ(waits.functions[0].function, story.function("libc.so!read"));
  EXPECT_EQ(time_of_kind(waits, WaitKind::Disk), 60ms);
  EXPECT_EQ(time_of_kind(waits, WaitKind::Sleep), 25ms) << "it has not ended yet";
  EXPECT_EQ(waits.waits.runnable, 5ms);
  EXPECT_EQ(waits.functions[2].function, kRunnableFunction);
  EXPECT_EQ(make_profile(story.snapshot(), {.mode = Mode::Wall}).total, (Tally{100, 100ms}));
  EXPECT_EQ(make_profile(story.snapshot(), {}).total, (Tally{10, 10ms}));
  EXPECT_EQ(time_in(story, {.newest = 50, .mode = Mode::Wall}, "libc.so!read"), 25ms)
      << "20 waiting, 5 runnable";
}

TEST(WaitProfile, AWaitWithoutAStackBorrowsOnlyFromOneOfItsLength) {
  PathStory story;
  story.blocks("main", WaitKind::Stream, "main;chatter;libc.so!recv").wait(1ms).wakes("main");
  story.blocks("main", WaitKind::Sleep, "main;nap;libc.so!nanosleep").wait(1s).wakes("main");
  for (int i = 0; i < 99; ++i) story.switches("main", Activity::Waiting).wait(1ms).wakes("main");
  story.switches("main", Activity::Waiting).wait(20ms).wakes("main").finish();
  const Query query{.mode = Mode::Wait};
  EXPECT_EQ(time_in(story, query, "chatter"), 100ms);
  EXPECT_EQ(time_in(story, query, "nap"), 1s);
  const Profile profile = make_profile(story.snapshot(), query);
  EXPECT_EQ(profile.waits.estimated, 99ms);
  EXPECT_EQ(profile.functions.at(2).function, kNoStackFunction);
}

TEST(WaitProfile, UnwatchedTimeIsEstimatedFromTheWatched) {
  PathStory story;
  story.samples(5, "main;compute").blocks("main", WaitKind::Stream, "main;libc.so!recv").wait(5ms);
  story.switches("main", Activity::Unknown).samples(45, "main;compute").wait(45ms).finish();
  const Profile profile = make_profile(story.snapshot(), {.mode = Mode::Wall});
  EXPECT_EQ(profile.total.time(), 100ms);
  EXPECT_EQ(profile.waits.estimated, 45ms);
}

TEST(WaitProfile, IdlePoolsDoNotDrownIt) {
  PathStory story;
  for (int i = 0; i < 8; ++i) story.parks("pool-" + std::to_string(i));
  for (int i = 0; i < 3; ++i)
    story.blocks("rival-" + std::to_string(i), WaitKind::Lock, "work;update;libc.so!pthread_mutex_lock");
  story.wait(40ms)
      .wakes("pool-0", "main")
      .blocks("pool-0", WaitKind::Lock, "work;job;await_part;libc.so!pthread_cond_wait");
  story.blocks("main", WaitKind::Lock, "work;libc.so!pthread_cond_wait").wait(60ms).finish();

  const Profile profile = make_profile(story.snapshot(), {.mode = Mode::Wait});
  EXPECT_EQ(profile.waits.idle_threads, 8U);
  EXPECT_EQ(profile.total.time(), 300ms + 60ms + 60ms)
      << "the mutex, the job's own wait, and the main thread";
  EXPECT_EQ(make_profile(story.snapshot(), {.mode = Mode::Wait, .with_idle_threads = true}).total.time(),
            1160ms);
  EXPECT_EQ(make_profile(story.snapshot(), {.threads = {"pool-3"}, .mode = Mode::Wait}).total.time(), 100ms);
}

TEST(WaitProfile, ThreadsMadeForOneJobAreNotIdle) {
  PathStory story;
  story.blocks("main", WaitKind::Event, "main;libc.so!accept");
  for (int i = 0; i < 3; ++i)
    story.blocks("reader-" + std::to_string(i), WaitKind::Stream, "listen;libc.so!read");
  for (int i = 0; i < 10; ++i) {
    const ThreadId thread = story.new_thread("job", true);
    story.blocks("job", WaitKind::Stream, "serve;query;libc.so!recv").wait(10ms).add(ThreadEnded{thread});
  }
  story.finish();
  EXPECT_EQ(time_in(story, {.mode = Mode::Wait}, "query"), 100ms);
  EXPECT_EQ(make_profile(story.snapshot(), {.mode = Mode::Wait}).waits.idle_threads, 3U);
}

TEST(WaitProfile, ParkedServiceThreadsShowOnlyWhenTheProgramHangs) {
  for (const bool hangs : {true, false}) {
    PathStory story;
    for (const std::string name : {"bus", "config", "signals"})
      story.blocks(name, WaitKind::Event, name + ";libc.so!poll");
    story.blocks("main", WaitKind::Lock, "main;libc.so!pthread_join").wait(50ms);
    if (!hangs) story.wakes("main");
    story.wait(50ms).finish();
    EXPECT_EQ(make_profile(story.snapshot(), {.mode = Mode::Wait}).waits.idle_threads, hangs ? 0U : 3U);
  }
}

TEST(WaitProfile, AFoldedRunKeepsAllItsTimeInBoundedMemory) {
  PathStory story({.samples = 1024,
                   .switches = 500,
                   .waits = 1024,
                   .fold_old_samples = true,
                   .folded_stack_rows = 500,
                   .ended_threads = 50});
  for (int i = 0; i < 12'000; ++i) {
    const ThreadId thread = story.new_thread("worker", true);
    story.blocks("worker", WaitKind::Disk, "work;step" + std::to_string(i % 40) + ";libc.so!read")
        .wait(2ms)
        .add(ThreadEnded{thread});
    if (i % 100 == 0) story.add(CaughtUp{});
  }
  const Snapshot state = story.finish().snapshot();
  EXPECT_EQ(time_in(story, {.mode = Mode::Wait}, "libc.so!read"), 24s);
  EXPECT_EQ(make_profile(state, {.threads = {"worker"}, .mode = Mode::Wait}).total.time(), 24s);
  EXPECT_LE(state.waits.recent.size(), 2048U);
  EXPECT_LT(state.threads.size(), 7000U);
}

}  // namespace
}  // namespace rsvp
