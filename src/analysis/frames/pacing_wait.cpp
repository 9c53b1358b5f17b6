#include "analysis/frames/pacing_wait.h"

#include <algorithm>
#include <span>

#include "analysis/frames/frame_totals.h"
#include "analysis/frames/pace.h"
#include "analysis/frames/spinning_limiter.h"

namespace rsvp {
namespace {

constexpr std::size_t kFramesThatVote = 9;
constexpr std::size_t kSleepsOfAnIdleLoop = 3;

bool is_real_sleep(const SiteWaits& waits) {
  return waits.purpose == SiteWaits::Purpose::Open && waits.kind == WaitKind::Sleep &&
         waits.time > kLongestYield;
}

// A loop that has nothing to draw skips its turns, and sleeps for each at another place than its limiter.
bool skips_turns(const Snapshot& snapshot, const FrameWaits& frame, const SiteWaits& waits) {
  if (waits.spans.size() < 2 || waits.mean() <= kLongestYield) return false;
  return std::ranges::any_of(frame.sites, [&](const SiteWaits& limiter) {
    return is_real_sleep(limiter) && limiter.spans.size() == 1 &&
           is_made_by_loop_of(snapshot, waits.site.own, limiter.site.own);
  });
}

}  // namespace

void PacingWait::learn_from(const Snapshot& snapshot, const FrameWaits& frame) {
  const SiteWaits* best = nullptr;
  // Only a timer can keep a pace by itself, so a real sleep goes before a longer read.
  const auto rank = [](const SiteWaits& waits) { return std::pair(is_real_sleep(waits), waits.time); };
  int long_sleeps = 0;
  for (const SiteWaits& waits : frame.sites) {
    if (!waits.is_open() || !waits.site.own || skips_turns(snapshot, frame, waits)) continue;
    const bool is_sleep = waits.kind == WaitKind::Sleep;
    if (is_real_sleep(waits) && waits.time >= frame.length / 5) ++long_sleeps;
    // A loop that asks a server in passing is not paced by it.
    if ((is_sleep || waits.time >= frame.length / 2) && (best == nullptr || rank(waits) > rank(*best)))
      best = &waits;
  }
  if (votes_.size() == kFramesThatVote) votes_.erase(votes_.begin());
  const Vote vote = votes_.emplace_back(
      Vote{best != nullptr && long_sleeps < 2 ? best->site : WaitSite{}, long_sleeps >= 2});
  const auto agreeing = std::ranges::count_if(votes_, [&](const Vote& other) {
    return vote.is_contested == other.is_contested && vote.site.matches(other.site);
  });
  // A frame that skips one turn has two long sleeps as well.
  const auto needed = vote.is_contested ? std::ssize(votes_) : std::ssize(votes_) / 2 + 1;
  if (best == nullptr || agreeing < needed) return;
  is_contested_ = vote.is_contested;
  site_ = is_contested_ ? std::nullopt : std::optional(vote.site);
}

bool PacingWait::is_loops_own(const Snapshot& snapshot, const WaitSite& site, const Episode& frames) const {
  const StackId pacing = site_.value_or(WaitSite{}).own;
  if (is_made_by_loop_of(snapshot, site.own, pacing)) return true;
  const std::vector<FunctionId> callers = callers_of(snapshot, site.own, pacing);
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
bool PacingWait::is_idle_loop(const Snapshot& snapshot, const FrameWaits& frame,
                              const SiteWaits& waits) const {
  const bool is_repeated = waits.spans.size() >= kSleepsOfAnIdleLoop;
  if (waits.purpose != SiteWaits::Purpose::Open || waits.kind != WaitKind::Sleep || waits.site.other ||
      is_contested_ || !was_program_quiet(snapshot, waits))
    return false;
  if (!site_) return is_repeated;
  if (!is_repeated && is_beyond(waits.mean(), std::max(frame.length - waits.time, kAssumedFrame)))
    return false;
  return is_made_by_loop_of(snapshot, waits.site.own, site_->own);
}

SpareTime PacingWait::spare_time(const Snapshot& snapshot, const FrameWaits& frame) const {
  SpareTime spare;
  for (const SiteWaits& waits : frame.sites) {
    const bool is_pacing =
        waits.is_open() ? site_ && site_->matches(waits.site) : waits.purpose == SiteWaits::Purpose::Pacing;
    if (!is_pacing && !is_idle_loop(snapshot, frame, waits)) continue;
    spare.has_skipped_turns = spare.has_skipped_turns || (!is_pacing && site_);
    spare.time += waits.time;
    spare.is_guessed = spare.is_guessed || waits.purpose == SiteWaits::Purpose::Spin;
    for (const SiteWaits::Span& span : waits.spans) {
      spare.spans.push_back(span);
      if (span.length() > spare.longest)
        std::tie(spare.longest, spare.kind) = std::pair(span.length(), waits.kind);
    }
  }
  spare.has_skipped_turns = spare.has_skipped_turns && spare.spans.size() > 1;
  std::ranges::sort(spare.spans, {}, &SiteWaits::Span::begin);
  return spare;
}

void PacingWait::mark(const Snapshot& snapshot, Episode& frame) const {
  for (PathStep& step : frame.path) {
    for (StackWeight& weight : step.weights) {
      // A wait for the next turn is shorter than the work that missed one. A longer spin may be work.
      if (weight.activity == Activity::Running) {
        weight.is_pacing = is_named_spin(snapshot, weight.stack) ||
                           (site_ && site_->own == spin_site_of(snapshot, weight.stack) &&
                            weight.tally.time() < frame.length() / 2);
      }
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
