#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/token_bucket.h"
#include "capture/process/external_processes.h"
#include "capture/unwind/frame_pointer_guess.h"
#include "capture/waits/failure_collector.h"
#include "capture/waits/own_stops.h"
#include "capture/waits/switch_normalizer.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

Timestamp at_us(int microseconds) {
  return Timestamp(std::chrono::microseconds(microseconds));
}
long us_of(Timestamp time) {
  return std::chrono::floor<std::chrono::microseconds>(time.time_since_epoch()).count();
}

constexpr ThreadId kSleeper{1};
constexpr Waker kByWorker{Waker::Kind::Thread, ThreadId{2}};

// Like "10 waiting", "20 runnable by 2" and "15 seen by polling".
std::vector<std::string> lines_of(SwitchNormalizer& normalizer) {
  constexpr std::array kActivities{"unknown", "running", "runnable", "waiting"};
  EventBuffer events;
  normalizer.flush(events, at_us(0));
  std::vector<std::string> lines;
  for (const Event& event : events.take()) {
    if (const auto* wait = std::get_if<WaitSeen>(&event.what)) {
      lines.push_back(fmt::format("{} seen{}", us_of(event.time), wait->by_polling ? " by polling" : ""));
      continue;
    }
    for (const Switch& change : std::get<ThreadsSwitched>(event.what).switches) {
      lines.push_back(
          fmt::format("{} {}", us_of(change.time), kActivities.at(static_cast<std::size_t>(change.to))));
      if (change.waker.thread) lines.back() += fmt::format(" by {}", change.waker.thread.value);
    }
  }
  return lines;
}

TEST(SwitchNormalizer, TakesEachReportOnce) {
  SwitchNormalizer normalizer;
  for (const int time : {1, 2}) normalizer.created(kSleeper, at_us(time), ThreadId{0});
  for (const int time : {10, 11}) normalizer.ran(kSleeper, at_us(time));
  for (const int time : {20, 21}) normalizer.blocked(kSleeper, at_us(time));
  for (const int time : {30, 31}) normalizer.woken(kSleeper, at_us(time), kByWorker);
  EXPECT_THAT(lines_of(normalizer),
              ElementsAre("1 runnable by 0", "10 running", "20 waiting", "30 runnable by 2"));
}

TEST(SwitchNormalizer, UsesAWakeUpFromBeforeTheSwitchOnlyIfNoOtherComes) {
  SwitchNormalizer normalizer;
  for (const int start : {100, 200}) {
    normalizer.ran(kSleeper, at_us(start));
    normalizer.woken(kSleeper, at_us(start + 8), kByWorker);
    normalizer.blocked(kSleeper, at_us(start + 10));
  }
  normalizer.woken(kSleeper, at_us(250), {Waker::Kind::Interrupt});
  normalizer.ran(kSleeper, at_us(260));
  normalizer.blocked(kSleeper, at_us(270));
  normalizer.ran(kSleeper, at_us(280));
  EXPECT_THAT(lines_of(normalizer),
              ElementsAre("100 running", "110 waiting", "110 runnable by 2", "200 running", "210 waiting",
                          "250 runnable", "260 running", "270 waiting", "280 running"));
}

TEST(SwitchNormalizer, DatesAJoinWithinTheLifeOfTheThreadThatEnded) {
  SwitchNormalizer normalizer;
  normalizer.blocked(kSleeper, at_us(10));
  normalizer.ended(kByWorker.thread, at_us(50));
  normalizer.woken(kSleeper, at_us(90), kByWorker);
  EXPECT_THAT(lines_of(normalizer), ElementsAre("10 waiting", "50 runnable by 2"));
}

TEST(SwitchNormalizer, GivesAStackOnlyToItsOwnWait) {
  const WaitSeen polled{.thread = kSleeper, .by_polling = true};
  SwitchNormalizer normalizer;
  normalizer.ran(kSleeper, at_us(1));
  EXPECT_FALSE(normalizer.seen(at_us(5), polled));
  EXPECT_TRUE(normalizer.seen(at_us(9), {kSleeper}));
  normalizer.blocked(kSleeper, at_us(10));
  EXPECT_TRUE(normalizer.seen(at_us(15), polled));
  normalizer.ran(kSleeper, at_us(20));
  EXPECT_TRUE(normalizer.seen(at_us(29), {kSleeper}));
  normalizer.lost(kSleeper, at_us(30));
  normalizer.blocked(kSleeper, at_us(40));
  EXPECT_FALSE(normalizer.seen(at_us(35), polled));
  EXPECT_TRUE(normalizer.seen(at_us(45), polled));
  EXPECT_THAT(lines_of(normalizer), ElementsAre("1 running", "10 waiting", "20 running", "30 unknown",
                                                "40 waiting", "10 seen", "15 seen", "45 seen by polling"));
}

RC_GTEST_PROP(SwitchNormalizer, KeepsOrderWhateverItIsTold,
              (const std::vector<std::pair<std::uint8_t, std::uint8_t>>& reports)) {
  SwitchNormalizer normalizer;
  normalizer.ran(kSleeper, at_us(0));
  for (const auto& [what, when] : reports) {
    constexpr std::array kReports{&SwitchNormalizer::ran, &SwitchNormalizer::preempted,
                                  &SwitchNormalizer::blocked, &SwitchNormalizer::lost};
    if (what % 5 == 4) normalizer.woken(kSleeper, at_us(when), kByWorker);
    if (what % 5 < 4) (normalizer.*kReports.at(what % 5))(kSleeper, at_us(when));
  }
  EventBuffer events;
  normalizer.flush(events, at_us(0));
  const Events sent = events.take();
  Switch last;
  for (const Switch& change : std::get<ThreadsSwitched>(sent.at(0).what).switches) {
    RC_ASSERT(change.time > last.time && change.to != last.to);
    RC_ASSERT(change.waker == Waker{} || last.to == Activity::Waiting);
    last = change;
  }
}

class OwnStops : public testing::Test {
 protected:
  using Kind = SwitchRecord::Kind;
  static constexpr Tid kTid{7};
  static constexpr Pid kRsvp{99};

  void add(int time, Kind kind, Pid by = {}) { filter.add({at_us(time), kTid, kind, Tid{by.value}, by}); }

  StopLog log;
  std::vector<std::pair<long, Kind>> passed;
  OwnStopFilter filter{log, kRsvp, [this](const SwitchRecord& record) {
                         passed.emplace_back(us_of(record.time), record.kind);
                       }};
};

TEST_F(OwnStops, VanishUnlessTheyKeepTheThreadOffItsCpuForLong) {
  for (const auto& [start, length] : {std::pair(100, 30), std::pair(1000, 900)}) {
    log.note_request(kTid, at_us(start));
    log.note_held(kTid, at_us(start + 10));
    add(start + 5, Kind::Blocked);
    add(start + 20, Kind::Woken, kRsvp);
    add(start + length, Kind::Ran);
  }
  add(2000, Kind::Blocked);
  EXPECT_THAT(passed, ElementsAre(std::pair(130, Kind::Ran), std::pair(1005, Kind::Preempted),
                                  std::pair(1900, Kind::Ran), std::pair(2000, Kind::Blocked)));
}

TEST_F(OwnStops, LeaveAWaitThatCameFirst) {
  log.note_request(kTid, at_us(100));
  log.note_held(kTid, at_us(5020));
  add(105, Kind::Blocked);
  add(4990, Kind::Woken, Pid{3});
  add(5000, Kind::Ran);
  add(5010, Kind::Blocked);
  add(5040, Kind::Ran);
  EXPECT_THAT(passed, ElementsAre(std::pair(105, Kind::Blocked), std::pair(4990, Kind::Woken),
                                  std::pair(5000, Kind::Ran), std::pair(5040, Kind::Ran)));
}

TEST_F(OwnStops, DoNotHoldBackALongWait) {
  log.note_request(kTid, at_us(100));
  add(105, Kind::Blocked);
  filter.settle(at_us(1000));
  EXPECT_THAT(passed, testing::IsEmpty());
  filter.settle(at_us(500'000));
  EXPECT_THAT(passed, ElementsAre(std::pair(105, Kind::Blocked)));
}

TEST(TokenBucket, PassesASteadyRateBoundsAStormAndRecovers) {
  TokenBucket allowance(1000, 1s);
  Timestamp now;
  const auto passed_of = [&](double per_second, int seconds) {
    double passed = 0;
    for (int tick = 0; tick < 100 * seconds; ++tick) {
      allowance.update(now += 10ms);
      const double count = allowance.is_open() ? per_second / 100 : 0;
      allowance.spend(count);
      passed += count;
    }
    return passed;
  };
  EXPECT_EQ(passed_of(900, 10), 9000);
  EXPECT_THAT(passed_of(10'000, 10), testing::AllOf(testing::Gt(2000), testing::Lt(5000)));
  passed_of(100, 2);
  EXPECT_EQ(passed_of(100, 1), 100);
}

TEST(FaultPauses, LastThroughABurstAndGrowWithEach) {
  FaultPauses pauses;
  EXPECT_FALSE(pauses.update(100, Timestamp(1s)));
  EXPECT_TRUE(pauses.update(5000, Timestamp(2s)));
  EXPECT_FALSE(pauses.update(5000, Timestamp(3s)));
  EXPECT_TRUE(pauses.update(0, Timestamp(4s)));
  EXPECT_TRUE(pauses.update(5000, Timestamp(5s)));
  EXPECT_FALSE(pauses.update(0, Timestamp(5200ms)));
  EXPECT_TRUE(pauses.update(0, Timestamp(5400ms)));
  EXPECT_FALSE(pauses.is_paused());
}

TEST(ExternalProcesses, GetANewIdWhenTheirPidHasANewName) {
  EventBuffer events;
  std::string name = "sh";
  ExternalProcesses external_processes(events);
  const auto name_of = [&](Pid) { return ProcessName{name}; };
  const ExternalProcessId first = external_processes.identify(Pid{5}, Timestamp(1s), name_of);
  EXPECT_EQ(external_processes.identify(Pid{5}, Timestamp(5s), name_of), first);
  name = "cat";
  EXPECT_NE(external_processes.identify(Pid{5}, Timestamp(9s), name_of), first);
  const Events sent = events.take();
  ASSERT_EQ(sent.size(), 2U);
  EXPECT_EQ(std::get<ExternalProcessFound>(sent[1].what).name, "cat");
}

TEST(FramePointerGuess, AddsUpPushesAndEachPageOfTheFrame) {
  // push %rbp; mov %rsp,%rbp; push %rbx; sub $0x1000,%rsp; sub $0x18,%rsp
  constexpr std::array<unsigned char, 16> kPrologue{0x55, 0x48, 0x89, 0xe5, 0x53, 0x48, 0x81, 0xec,
                                                    0,    0x10, 0,    0,    0x48, 0x83, 0xec, 0x18};
  const UnwindRule rule{
      .kind = UnwindRule::Kind::Offsets, .base = kFramePointer, .offset = 16, .saved = {-16, -24}};
  const auto distances = frame_pointer_distances(std::as_bytes(std::span(kPrologue)), rule);
  EXPECT_EQ(distances.at(0), 0x1008U);
  EXPECT_EQ(distances.at(1), 0x1020U);
}

}  // namespace
}  // namespace rsvp
