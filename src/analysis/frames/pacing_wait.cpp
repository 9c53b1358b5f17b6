#include "analysis/frames/pacing_wait.h"

#include <algorithm>
#include <span>

#include "analysis/frames/frame_totals.h"
#include "analysis/frames/pace.h"

namespace rsvp {
namespace {

constexpr std::size_t kFramesThatVote = 9;
constexpr std::size_t kSleepsOfAnIdleLoop = 3;

// The calls that lead to a wait, less those that it shares with the pacing wait at its inner end. Those are
// helpers that do the sleeping, such as SDL_Delay.
std::vector<FunctionId> callers_of(const Snapshot& snapshot, StackId wait,
                                   std::span<const FunctionId> pacing) {
  std::vector<FunctionId> calls = functions_of(snapshot, wait);
  const auto shared = std::mismatch(calls.rbegin(), calls.rend(), pacing.rbegin(), pacing.rend()).first;
  calls.erase(shared.base(), calls.end());
  const auto only_sleeps = [](const FunctionClass& call) {
    return call.role == FunctionRole::Runtime || call.is_named_as_sleep;
  };
  while (!calls.empty() && only_sleeps(snapshot.class_of(calls.back()))) calls.pop_back();
  return calls;
}

bool starts_with_calls(std::span<const FunctionId> stack, std::span<const FunctionId> calls) {
  return calls.size() <= stack.size() && std::ranges::equal(stack.first(calls.size()), calls);
}

}  // namespace

void PacingWait::learn_from(const FrameWaits& frame) {
  const SiteWaits* best = nullptr;
  // Only a timer can keep a pace by itself, so a real sleep goes before a longer read.
  const auto rank = [](const SiteWaits& waits) {
    return std::pair(waits.kind == WaitKind::Sleep && waits.time > kLongestYield, waits.time);
  };
  int long_sleeps = 0;
  for (const SiteWaits& waits : frame.sites) {
    if (waits.purpose != SiteWaits::Purpose::Open || !waits.site.own) continue;
    const bool is_sleep = waits.kind == WaitKind::Sleep;
    if (is_sleep && waits.time >= frame.length / 5) ++long_sleeps;
    // A loop that asks a server in passing is not paced by it.
    if ((is_sleep || waits.time >= frame.length / 2) && (best == nullptr || rank(waits) > rank(*best)))
      best = &waits;
  }
  if (best == nullptr && frame.unknown > Duration{}) return;
  if (votes_.size() == kFramesThatVote) votes_.erase(votes_.begin());
  const Vote vote = votes_.emplace_back(
      Vote{best != nullptr && long_sleeps < 2 ? best->site : WaitSite{}, long_sleeps >= 2});
  const auto agreeing = std::ranges::count_if(votes_, [&](const Vote& other) {
    return vote.is_contested == other.is_contested && vote.site.matches(other.site);
  });
  if (best == nullptr || agreeing * 2 <= std::ssize(votes_)) return;
  is_contested_ = vote.is_contested;
  site_ = is_contested_ ? std::nullopt : std::optional(vote.site);
}

bool PacingWait::is_loops_own(const Snapshot& snapshot, const WaitSite& site, const Episode& frames) const {
  const std::vector<FunctionId> pacing = functions_of(snapshot, site_.value_or(WaitSite{}).own);
  const std::vector<FunctionId> callers = callers_of(snapshot, site.own, pacing);
  if (starts_with_calls(pacing, callers)) return true;
  // The loop is the function under which the frames do their work.
  Duration balance{};
  for (const PathStep& step : frames.path) {
    for (const StackWeight& weight : step.weights) {
      if (weight.tally.samples == 0 || weight.thread != frames.thread) continue;
      const bool is_inside = starts_with_calls(functions_of(snapshot, weight.stack), callers);
      balance += is_inside ? weight.tally.time() : -weight.tally.time();
    }
  }
  return balance > Duration{};
}

// A loop that has nothing to draw sleeps again and again, or for one turn. If another function does the
// sleeping, and its name does not say why, it may as well be waiting for something that the frame needs.
bool PacingWait::is_idle_loop(const Snapshot& snapshot, const SiteWaits& waits) const {
  const bool is_repeated = waits.spans.size() >= kSleepsOfAnIdleLoop;
  if (waits.kind != WaitKind::Sleep || waits.site.other || is_contested_ ||
      !was_program_quiet(snapshot, waits))
    return false;
  if (!site_) return is_repeated;
  if (!is_repeated && is_beyond(waits.time / std::ssize(waits.spans), kAssumedFrame)) return false;
  const std::vector<FunctionId> pacing = functions_of(snapshot, site_->own);
  return starts_with_calls(pacing, callers_of(snapshot, waits.site.own, pacing));
}

SpareTime PacingWait::spare_time(const Snapshot& snapshot, const FrameWaits& frame) const {
  const auto is_spare = [&](const SiteWaits& waits) {
    if (waits.purpose != SiteWaits::Purpose::Open) return waits.purpose == SiteWaits::Purpose::Pacing;
    return (site_ && site_->matches(waits.site)) || is_idle_loop(snapshot, waits);
  };
  SpareTime spare;
  for (const SiteWaits& waits : frame.sites) {
    if (!is_spare(waits)) continue;
    spare.time += waits.time;
    for (const SiteWaits::Span& span : waits.spans) {
      spare.spans.push_back(span);
      if (span.length() > spare.longest)
        std::tie(spare.longest, spare.kind) = std::pair(span.length(), waits.kind);
    }
  }
  std::ranges::sort(spare.spans, {}, &SiteWaits::Span::begin);
  return spare;
}

void PacingWait::mark(const Snapshot& snapshot, Episode& frame) const {
  for (PathStep& step : frame.path) {
    for (StackWeight& weight : step.weights) {
      if (weight.activity == Activity::Running)
        weight.is_pacing = is_spinning_limiter(snapshot, weight.stack);
      // A wait for a thread that is not known may have been for its work.
      if (weight.activity != Activity::Waiting || weight.kind == WaitKind::Lock) continue;
      weight.is_pacing = (site_ && (weight.stack == site_->own || weight.stack == site_->other)) ||
                         (weight.kind == WaitKind::Event && waits_for_input(snapshot, weight.stack));
    }
  }
}

void PacingWait::move_stacks(const StackMove& move) {
  for (Vote& vote : votes_) vote.site = {move(vote.site.own), move(vote.site.other)};
  if (site_) site_ = {move(site_->own), move(site_->other)};
}

}  // namespace rsvp
