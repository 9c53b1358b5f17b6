#include <gmock/gmock.h>

#include "analysis/frame_story.h"
#include "analysis/incidents/incident_finder.h"
#include "analysis/server_story.h"
#include "support/run_story.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

// Looks at a story as --watch does.
class Watcher {
 public:
  explicit Watcher(std::optional<Duration> slower_than = {}) : finder_(slower_than) {}

  void look(const Snapshot& snapshot, bool is_last = false) {
    for (const Incident& incident : finder_.find(snapshot, is_last)) {
      causes.push_back(fmt::format("{}: {}", key_of(incident.kind), incident.cause));
      sentences.push_back(incident.sentence);
    }
  }
  IncidentFinder& finder() { return finder_; }

  std::vector<std::string> causes;
  std::vector<std::string> sentences;

 private:
  IncidentFinder finder_;
};

std::vector<std::string> incidents_of_game(std::optional<Duration> slower_than) {
  FrameStory story({}, kWatchLimits);
  Watcher watcher(slower_than);
  for (const auto& [ms, stack] :
       {std::pair(25, "main;run;tick;spawn"), {60, "main;run;tick;save"}, {200, "main;run;tick;load"}}) {
    watcher.look(story.play(60).snapshot());
    watcher.look(story.usual_work().work(ms, stack).end_frame().snapshot());
    for (int i = 0; i < 3; ++i) watcher.look(story.play(60).snapshot());
  }
  watcher.look(story.finish().snapshot(), true);
  return watcher.causes;
}

TEST(Incidents, AreTheHitchesOfTwiceTheUsualLengthOrOverTheGivenOne) {
  EXPECT_THAT(incidents_of_game({}), ElementsAre("hitch: save", "hitch: load"));
  EXPECT_THAT(incidents_of_game(100ms), ElementsAre("hitch: load"));
  EXPECT_THAT(incidents_of_game(20ms), ElementsAre("hitch: spawn", "hitch: save", "hitch: load"));
}

TEST(Incidents, WaitForTheMomentsAfterThemUnlessTheRunEnds) {
  FrameStory story({}, kWatchLimits);
  Watcher watcher;
  watcher.look(story.play(60).usual_work().work(60, "main;run;tick;save").end_frame().play(30).snapshot());
  EXPECT_THAT(watcher.causes, IsEmpty());
  watcher.look(story.finish().snapshot(), true);
  EXPECT_THAT(watcher.sentences, ElementsAre("A frame took 64 ms (expected 16): 60 ms more in save"));
}

TEST(Incidents, AreNoneInAProgramThatWaitsForInput) {
  FrameStory story({}, kWatchLimits);
  Watcher watcher;
  story.play(60).blocks("main", WaitKind::Event, "main;wait_events;libc.so!poll");
  for (int i = 0; i < 10; ++i) watcher.look(story.wait(1s).add(CaughtUp{}).snapshot());
  story.wakes("main");
  watcher.look(story.usual_work().end_frame().finish().snapshot(), true);
  EXPECT_THAT(watcher.causes, IsEmpty());
}

TEST(Incidents, AFrameThatHangsIsOneIncidentAlsoOnceItEnds) {
  FrameStory story({}, kWatchLimits);
  Watcher watcher;
  story.play(60);
  for (int i = 0; i < 8; ++i) {
    story.work(1000, "main;run;tick;find_path")
        .add(ThreadRead{story.thread("main"), ThreadState::Running, 1s, 1s});
    watcher.look(story.add(CaughtUp{}).snapshot());
  }
  EXPECT_THAT(watcher.causes, ElementsAre("hang: find_path"));
  watcher.look(story.end_frame().play(60).finish().snapshot(), true);
  EXPECT_EQ(watcher.causes.size(), 1U);
  EXPECT_THAT(watcher.finder().take_remarks(), ElementsAre("the hang in find_path ended after 8.0 s"));
}

TEST(Incidents, AGameThatWaitsForALockHangsToo) {
  FrameStory story({}, kWatchLimits);
  Watcher watcher;
  story.play(60).blocks("main", WaitKind::Lock, "main;run;tick;add_item;libc.so!pthread_mutex_lock");
  story.add(ThreadRead{story.thread("main"), ThreadState::Sleeping});
  for (int i = 0; i < 8; ++i) watcher.look(story.wait(1s).add(CaughtUp{}).snapshot());
  EXPECT_THAT(watcher.causes, ElementsAre("hang: add_item"));
}

TEST(Incidents, ARequestThatIsMeantToWaitIsLateOnlyByAGivenLimit) {
  for (const auto& [limit, expected] : {std::pair<std::optional<Duration>, unsigned>({}, 0), {500ms, 1}}) {
    ServerStory story(kWatchLimits);
    Watcher watcher(limit);
    story.serves(100).reads(2).idles(9ms).serves(100).writes(2).idles(9ms).serves(100);
    watcher.look(story.finish().snapshot(), true);
    EXPECT_EQ(watcher.causes.size(), expected);
  }
}

TEST(Incidents, SeveralLateCallsOfOneRoundAreAllCounted) {
  PathStory story(kWatchLimits);
  Watcher watcher;
  for (int round = 0; round < 60; ++round) {
    for (int i = 0; i < 23; ++i) {
      story.begin().samples(i < 3 ? 25 : 1, i < 3 ? "main;handle;evict" : "main;handle;get");
      story.end();
    }
    story.add(CaughtUp{});
    if (round % 10 == 9) watcher.look(story.snapshot(), round == 59);
  }
  EXPECT_EQ(watcher.causes.size(), 180U);
}

TEST(Incidents, CrashesThatComeTogetherEachKeepTheirStack) {
  RunStory story("server", {.limits = kWatchLimits});
  Watcher watcher;
  for (const char* stack : {"main;parse", "main;reply"}) {
    const ThreadId child = story.fork(RunStory::kRoot, "worker");
    story.pass(200ms).add(ThreadFailed{child, story.stack(stack)}).ends(child);
    story.add(ProcessExited{{{}, 11, "SIGSEGV"}, story.process_of(child)});
  }
  watcher.look(story.finish(), true);
  EXPECT_THAT(watcher.causes, ElementsAre("crash: parse", "crash: reply"));
}

TEST(Incidents, ASlowRequestItsStallAndAllThatQueuedBehindItAreOne) {
  ServerStory story(kWatchLimits);
  Watcher watcher;
  for (int round = 0; round < 2; ++round) {
    watcher.look(story.serves(100).snapshot());
    story.reads(1).works(80, "keys").writes(1);
    for (unsigned waiting = 2; waiting < 6; ++waiting)
      story.reads(waiting, 15ms * waiting).works(1).writes(waiting);
    story.idles(9ms);
    for (int i = 0; i < 3; ++i) watcher.look(story.serves(100).snapshot());
  }
  EXPECT_THAT(watcher.causes, ElementsAre("slow-request: keys", "slow-request: keys"));
}

TEST(Incidents, AMildCallIsFoundAfterManyWorseOnesAndAmongManyQuickOnes) {
  PathStory story(kWatchLimits);
  Watcher watcher;
  const auto call = [&](int ms, const char* stack) {
    story.begin().samples(ms, stack);
    story.end();
  };
  for (int second = 0; second < 44; ++second) {
    for (int round = 0; round < 10; ++round) {
      if (round == 0 && second > 0 && second <= 40)
        call(second < 40 ? 200 : 30, second < 40 ? "main;handle;rebuild" : "main;handle;evict");
      for (int i = 0; i < 50; ++i) call(2, "main;handle;get");
      story.add(CaughtUp{});
    }
    watcher.look(story.snapshot());
  }
  EXPECT_EQ(std::ranges::count(watcher.causes, "slow-call: rebuild"), 39);
  EXPECT_EQ(std::ranges::count(watcher.causes, "slow-call: evict"), 1);
  EXPECT_EQ(watcher.causes.size(), 40U);
}

std::vector<std::string> jumps_in(const std::vector<std::uint64_t>& megabytes, bool is_launched = false) {
  RunStory story("game", {.is_launched = is_launched, .limits = kWatchLimits});
  Watcher watcher;
  for (const std::uint64_t size : megabytes) {
    story.pass(500ms).add(StackCounted{RunStory::kRoot, 100, story.stack("main;load_level")}).pass(500ms);
    watcher.look(story.add(ResourcesRead{{.resident_bytes = size << 20U}}).snapshot());
  }
  return watcher.sentences;
}

TEST(Incidents, AJumpInMemoryIsGrowthByHalfAndBy64MegabytesWithinSeconds) {
  EXPECT_THAT(jumps_in({100, 101, 101, 200, 400, 401, 401, 401, 401, 401, 401}),
              ElementsAre("game (PID 1000) grew from 101 MB to 400 MB within 2.0 s, with 100.0% of its page "
                          "faults in load_level, called by main"));
  EXPECT_EQ(jumps_in({100, 100, 400, 100, 100, 100, 400, 100}).size(), 2U);
  EXPECT_THAT(jumps_in({10, 10, 60, 60, 60}), IsEmpty());
  EXPECT_THAT(jumps_in({1000, 1000, 1400, 1400, 1400}), IsEmpty());
  EXPECT_THAT(jumps_in({100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200, 210, 220}), IsEmpty());
  EXPECT_THAT(jumps_in({1, 500, 500, 500}, true), IsEmpty()) << "it is starting";
}

TEST(Incidents, ACrashIsADeathBySignalThatNobodyAskedFor) {
  for (const auto& [signal, of_root, of_child] :
       {std::tuple("SIGSEGV", 1U, 1U), {"SIGKILL", 1U, 0U}, {"SIGTERM", 0U, 0U}, {"SIGPIPE", 0U, 0U}}) {
    RunStory story("server", {.limits = kWatchLimits});
    Watcher watcher;
    const ThreadId child = story.fork(RunStory::kRoot, "worker");
    story.pass(1s).ends(child).add(ProcessExited{{{}, 1, signal}, story.process_of(child)});
    for (int i = 0; i < 4; ++i) watcher.look(story.pass(1s).snapshot());
    EXPECT_EQ(watcher.causes.size(), of_child) << signal;
    watcher.look(story.add(ProcessExited{{{}, 1, signal}}).snapshot(), true);
    EXPECT_EQ(watcher.causes.size(), of_child + of_root) << signal;
  }
}

TEST(Incidents, OneThatIsAskedForWaitsUntilThatMomentIsKnown) {
  RunStory story("game", {.limits = kWatchLimits});
  Watcher watcher;
  story.runs(RunStory::kRoot, "main;draw").pass(2s);
  watcher.finder().request(story.now() + 500ms);
  watcher.look(story.snapshot());
  EXPECT_THAT(watcher.causes, IsEmpty());
  for (int i = 0; i < 2; ++i) watcher.look(story.pass(1s).snapshot());
  EXPECT_THAT(
      watcher.sentences,
      ElementsAre(
          "Asked for with SIGUSR1; 100.0% of the CPU time of the last 3.0 s went to draw, called by main"));
}

}  // namespace
}  // namespace rsvp::test
