#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>

#include "capture/probes/call_matcher.h"
#include "capture/probes/call_rate.h"
#include "capture/probes/known_calls.h"
#include "capture/probes/probe_plan.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

constexpr Timestamp kProbingBegins{100s};

ProbeSite site_in_file(std::uint64_t address) {
  return {{address}, CodeMapping{}};
}

// As in "1b 2u".
std::string planned_text(const ProbePlan& plan) {
  std::string text;
  for (const auto& [address, probe] : plan.probes())
    text += (text.empty() ? "" : " ") + std::to_string(address.value) +
            (probe.kind == ProbeKind::Uprobe ? "u" : "b");
  return text;
}

const PlannedProbes kNothingPlaced;
const std::set<Address> kNoneRefused;

TEST(ProbePlan, FallsBackToTheOtherKindAndSharesAnAddress) {
  ProbePlan plan({.breakpoints = 1, .uprobes = 1}, kNothingPlaced, kNoneRefused);
  EXPECT_TRUE(plan.add(site_in_file(1), ProbeKind::Breakpoint));
  EXPECT_TRUE(plan.add(site_in_file(2), ProbeKind::Breakpoint));
  EXPECT_FALSE(plan.add(site_in_file(3), ProbeKind::Breakpoint));
  EXPECT_TRUE(plan.add(site_in_file(1), ProbeKind::Uprobe));
  EXPECT_EQ(planned_text(plan), "1b 2u");
}

TEST(ProbePlan, GivesNoUprobeToDoubtfulOrRefusedCodeAndKeepsWhatIsPlaced) {
  const PlannedProbes placed{{{3}, {site_in_file(3), ProbeKind::Breakpoint}}};
  const std::set<Address> refused{{2}};
  ProbePlan plan({.breakpoints = 4, .uprobes = 4}, placed, refused);
  for (const ProbeSite& site : {ProbeSite{{1}}, site_in_file(2), site_in_file(3), site_in_file(4)})
    plan.add(site, ProbeKind::Uprobe);
  EXPECT_EQ(planned_text(plan), "1b 2b 3b 4u");
}

TEST(ProbePlan, LetsTheLeastUrgentTakeTurnsOnOneBreakpoint) {
  std::vector<PlannedProbe> wishes;
  for (const std::uint64_t address : {1, 2, 3, 4})
    wishes.push_back({site_in_file(address), ProbeKind::Uprobe});
  const auto at_turn = [&](ProbeCapacity room, std::size_t turn) {
    ProbePlan plan(room, kNothingPlaced, kNoneRefused);
    plan.add_taking_turns(wishes, turn);
    return planned_text(plan);
  };
  EXPECT_EQ(at_turn({2, 1}, 0), "1u 2b 3b");
  EXPECT_EQ(at_turn({2, 1}, 1), "1u 2b 4b");
  EXPECT_EQ(at_turn({2, 1}, 2), "1u 2b 3b");
  EXPECT_EQ(at_turn({4, 0}, 1), "1b 2b 3b 4b");
  EXPECT_EQ(at_turn({0, 2}, 1), "1u 2u");
}

// How many of up to 50,000 calls are admitted, if they come in bursts.
int calls_admitted(Duration apart, int burst = 1, Duration pause = {}, bool pauses_are_lost = false) {
  CallRate rate;
  Timestamp now = kProbingBegins;
  int calls = 0;
  while (calls < 50'000 && rate.admit(now += apart)) {
    if (++calls % burst != 0) continue;
    now += pause;
    if (pauses_are_lost) rate.note_loss();
  }
  return calls;
}

TEST(CallRate, StopsOnlyALastingFlood) {
  EXPECT_EQ(calls_admitted(110us), 50'000);
  EXPECT_EQ(calls_admitted(5us, 900, 100ms), 50'000);
  EXPECT_LT(calls_admitted(50us), 2100);
  EXPECT_LT(calls_admitted(5us), 1100);
}

TEST(CallRate, SeesAFloodThroughASmallRing) {
  EXPECT_EQ(calls_admitted(5us, 100, 34ms), 50'000);
  EXPECT_LT(calls_admitted(5us, 100, 34ms, true), 1100);
}

// Counts the frames in 10 rounds of these patches.
int frames_in_patches(const std::vector<Patch>& patches, Duration apart, Duration pause) {
  PatchMerger merger;
  Timestamp now = kProbingBegins;
  int frames = 0;
  for (int round = 0; round < 10; ++round, now += pause) {
    for (const Patch& patch : patches) frames += merger.begins_frame(now += apart, patch) ? 1 : 0;
  }
  return frames;
}

TEST(PatchMerger, CountsStripsPatchesAndWindowsOnce) {
  const std::vector<Patch> strips{{1, 0, 0, 100}, {1, 0, 100, 100}, {1, 0, 200, 40}};
  EXPECT_EQ(frames_in_patches(strips, 100us, 0ms), 10);
  EXPECT_EQ(frames_in_patches(strips, 5ms, 0ms), 10);
  EXPECT_EQ(frames_in_patches({{1, 5, 5, 10}, {1, 90, 40, 10}}, 100us, 16ms), 10);
  EXPECT_EQ(frames_in_patches({{1}, {2}}, 100us, 0ms), 10);
}

TEST(PatchMerger, KeepsFastFramesAndMovingPatchesApart) {
  EXPECT_EQ(frames_in_patches({{1}}, 200us, 0ms), 10);
  EXPECT_EQ(frames_in_patches({{1, 0, 0, 10}, {1, 0, 10, 10}}, 16ms, 0ms), 20);
}

class Arbiter : public testing::Test {
 protected:
  static constexpr PresentCallSelector::Source kOuter{{1}, 0};
  static constexpr PresentCallSelector::Source kInner{{2}, 5};

  // Frames of 10 ms, which each call these. Returns how many were counted.
  int draw(int frames, const std::vector<PresentCallSelector::Source>& layers) {
    int counted = 0;
    for (int frame = 0; frame < frames; ++frame) {
      now += 10ms;
      for (const PresentCallSelector::Source& layer : layers) {
        const PresentCallSelector::Decision decision = selector.decide(layer, now, {});
        counted += decision != PresentCallSelector::Decision::Ignore ? 1 : 0;
        gaps += decision == PresentCallSelector::Decision::FrameAfterGap ? 1 : 0;
      }
    }
    return counted;
  }

  PresentCallSelector selector;
  Timestamp now = kProbingBegins;
  int gaps = 0;
};

TEST_F(Arbiter, MovesOutwardsWithoutCountingAFrameTwice) {
  EXPECT_EQ(draw(200, {kInner}), 200);
  EXPECT_TRUE(selector.is_worth_watching(kOuter, now));
  EXPECT_EQ(draw(200, {kOuter, kInner}), 200);
  EXPECT_FALSE(selector.is_worth_watching(kInner, now));
  EXPECT_EQ(gaps, 0);
}

TEST_F(Arbiter, KeepsItsSourceThroughALongHitch) {
  draw(200, {kOuter});
  now += 3s;
  EXPECT_TRUE(selector.is_worth_watching(kInner, now));
  EXPECT_EQ(draw(2, {kInner}), 0);
  EXPECT_EQ(draw(10, {kOuter, kInner}), 10);
  EXPECT_EQ(gaps, 0);
}

TEST_F(Arbiter, MovesInwardsAfterASilenceAndOwnsUpToTheGap) {
  draw(200, {kOuter});
  EXPECT_EQ(draw(200, {kInner}), 100);
  EXPECT_EQ(gaps, 1);
}

TEST_F(Arbiter, SoonLeavesASourceThatOnlyDrewAnIcon) {
  draw(1, {kOuter});
  EXPECT_EQ(draw(100, {kInner}), 96);
}

TEST_F(Arbiter, TakesAnyOtherSourceAtOnceAfterAnUnload) {
  draw(200, {kOuter});
  selector.forget(kOuter.function);
  EXPECT_EQ(draw(10, {kInner}), 10);
  EXPECT_EQ(gaps, 1);
}

using KeyType = KeyEvent::Type;
using PressDecision = PressFilter::Decision;

TEST(PressFilter, CountsAnXlibEventOnceHoweverOftenItIsTranslated) {
  PressFilter filter;
  EXPECT_EQ(filter.decide({KeyType::Press, KeyFormat::Xlib, 38, 1}), PressDecision::Press);
  EXPECT_EQ(filter.decide({}), PressDecision::Ignore);
  EXPECT_EQ(filter.decide({KeyType::Press, KeyFormat::Xlib, 38, 1}), PressDecision::Ignore);
  EXPECT_EQ(filter.decide({KeyType::Press, KeyFormat::Xlib, 38, 3}), PressDecision::Press);
  EXPECT_EQ(filter.decide({KeyType::Press, KeyFormat::Keysym}), PressDecision::Ignore);
}

TEST(PressFilter, WithdrawsOnlyThePressJustBeforeAModifierNotice) {
  PressFilter filter;
  const auto decide = [&](KeyType type) { return filter.decide({type, KeyFormat::XInput}); };
  EXPECT_EQ(decide(KeyType::Press), PressDecision::Press);
  EXPECT_EQ(decide(KeyType::ModifierNotice), PressDecision::WithdrawPress);
  EXPECT_EQ(decide(KeyType::Press), PressDecision::Press);
  EXPECT_EQ(decide(KeyType::Other), PressDecision::Ignore);
  EXPECT_EQ(decide(KeyType::ModifierNotice), PressDecision::Ignore) << "it was pressed in another window";
}

const KnownCall& known_call(std::string_view name) {
  return *std::ranges::find(known_calls(), name, &KnownCall::name);
}

template <class Value>
void put_on_stack(ProbeRecord& hit, std::size_t offset, Value value) {
  hit.stack.resize(std::max(hit.stack.size(), offset + sizeof value));
  std::memcpy(&hit.stack[offset], &value, sizeof value);
}

TEST(KnownCalls, ReadArgumentsFromRegistersAndTheStack) {
  ProbeRecord hit;
  hit.registers.set(Rdx, 77);
  hit.registers.set(R9, 100);
  put_on_stack(hit, 8, std::int64_t{-5});
  put_on_stack(hit, 16, std::uint64_t{0xdead'0000'00c8});
  EXPECT_EQ(known_call("xcb_put_image").patch_of(hit), (Patch{77, -5, 200, 100}));
}

TEST(KnownCalls, SeeAKeyEventOnlyOnTheStack) {
  ProbeRecord hit;
  hit.registers.set(kStackPointer, 0x7000);
  hit.registers.set(Rdi, 0x7010);
  put_on_stack(hit, 0x10, 2);  // KeyPress
  put_on_stack(hit, 0x10 + 56, std::uint64_t{1234});
  put_on_stack(hit, 0x10 + 84, 38);
  EXPECT_EQ(known_call("XLookupString").key_event_of(hit),
            (KeyEvent{KeyType::Press, KeyFormat::Xlib, 38, 1234}));
  put_on_stack(hit, 0x10 + 84, 50);
  EXPECT_EQ(known_call("XLookupString").key_event_of(hit).type, KeyType::Other) << "Shift";
  put_on_stack(hit, 0x10 + 84, 38);
  for (const std::uint64_t elsewhere : {0x6000, 0x7018}) {
    hit.registers.set(Rdi, elsewhere);
    EXPECT_EQ(known_call("XLookupString").key_event_of(hit).type, KeyType::Other);
  }
  hit.registers.set(Rdi, 0x7010);
  put_on_stack(hit, 0x10, 3);
  EXPECT_EQ(known_call("XLookupString").key_event_of(hit).type, KeyType::Other) << "a release";
}

constexpr CallIdentity kMatchedCall{{0x7000}, {0x400}, {1}};

TEST(CallMatcher, EndsACallOnlyWithItsOwnSlotCallerAndRegisters) {
  CallMatcher calls;
  calls.enter(kMatchedCall, {.exits = true});
  EXPECT_FALSE(calls.leave({{0x6000}, {0x400}, {1}}));
  EXPECT_FALSE(calls.leave({{0x7000}, {0x500}, {1}}));
  EXPECT_FALSE(calls.leave({{0x7000}, {0x400}, {2}}));
  EXPECT_TRUE(calls.leave(kMatchedCall));
  EXPECT_FALSE(calls.leave(kMatchedCall));
}

TEST(CallMatcher, ForgetsACallThatItsCallerCaughtAnExceptionFrom) {
  CallMatcher calls;
  calls.enter(kMatchedCall, {.return_site = true});
  calls.catch_at({0x6ff0});
  EXPECT_TRUE(calls.reach_return_site(kMatchedCall)) << "it caught its own";
  calls.enter(kMatchedCall, {.return_site = true});
  calls.catch_at({0x7010});
  EXPECT_FALSE(calls.reach_return_site(kMatchedCall));
}

TEST(CallMatcher, BelievesAReturnSiteOnlyIfTheCallCouldJustHaveReturnedThere) {
  CallMatcher calls;
  calls.enter(kMatchedCall, {.exits = true, .return_site = true});
  EXPECT_FALSE(calls.reach_return_site(kMatchedCall)) << "it threw";
  calls.jump_out(kMatchedCall, {.exits = true, .return_site = true});
  EXPECT_TRUE(calls.reach_return_site(kMatchedCall));

  calls.enter(kMatchedCall, {.exits = false, .return_site = false});
  EXPECT_FALSE(calls.reach_return_site(kMatchedCall)) << "it may have returned before the probe came";
  calls.enter(kMatchedCall, {.exits = false, .return_site = true});
  EXPECT_TRUE(calls.reach_return_site(kMatchedCall));
}

TEST(CallMatcher, EndsATailCallAtItsCalleeOnlyIfNoReturnThereCanHaveBeenMissed) {
  CallMatcher calls;
  calls.enter(kMatchedCall, {.exits = true, .callees = true});
  EXPECT_FALSE(calls.leave_callee(kMatchedCall)) << "it threw, and another function jumped there";
  EXPECT_FALSE(calls.lose_callees());
  calls.jump_out(kMatchedCall, {.exits = true, .callees = true});
  EXPECT_TRUE(calls.leave_callee(kMatchedCall));

  calls.enter(kMatchedCall, {.exits = true, .callees = true});
  calls.jump_out(kMatchedCall, {.exits = true, .callees = true});
  EXPECT_TRUE(calls.lose_callees());
  EXPECT_FALSE(calls.leave_callee(kMatchedCall));
}

TEST(CallMatcher, TellsWhenTheLastPlaceToSeeATailCallEndIsLost) {
  CallMatcher calls;
  calls.enter(kMatchedCall, {.exits = true});
  calls.jump_out(kMatchedCall, {.exits = true, .return_site = true, .callees = true});
  EXPECT_FALSE(calls.lose_callees());
  EXPECT_FALSE(calls.lose_return_site(kMatchedCall.return_address + 1));
  EXPECT_TRUE(calls.lose_return_site(kMatchedCall.return_address));
  EXPECT_FALSE(calls.follows_tail_calls());
}

}  // namespace
}  // namespace rsvp
