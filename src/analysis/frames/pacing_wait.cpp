#include "analysis/frames/pacing_wait.h"

#include <algorithm>
#include <span>

namespace rsvp {
namespace {

constexpr std::size_t kFramesThatVote = 9;
constexpr std::size_t kSleepsOfAnIdleLoop = 3;
constexpr std::size_t kSamplesOfWork = 100;

// The calls that lead to a wait, less those that it shares with the pacing wait at its inner end. Those are
// helpers that do the sleeping, such as SDL_Delay.
std::vector<FunctionId> callers_of(const Snapshot& snapshot, StackId wait,
                                   std::span<const FunctionId> pacing) {
  std::vector<FunctionId> calls = functions_of(snapshot, wait);
  const auto shared = std::mismatch(calls.rbegin(), calls.rend(), pacing.rbegin(), pacing.rend()).first;
  calls.erase(shared.base(), calls.end());
  while (!calls.empty() && snapshot.class_of(calls.back()).role == FunctionRole::Runtime) calls.pop_back();
  return calls;
}

bool starts_with_calls(std::span<const FunctionId> stack, std::span<const FunctionId> calls) {
  return calls.size() <= stack.size() && std::ranges::equal(stack.first(calls.size()), calls);
}

}  // namespace

void PacingWait::learn_from(const FrameWaits& frame) {
  const SiteWaits* longest = nullptr;
  for (const SiteWaits& waits : frame.sites) {
    // A loop that asks a server in passing is not paced by it.
    const bool can_pace = waits.purpose == SiteWaits::Purpose::Open && waits.site.own &&
                          (waits.kind == WaitKind::Sleep || waits.time >= frame.length / 2);
    if (can_pace && (longest == nullptr || waits.time > longest->time)) longest = &waits;
  }
  if (longest == nullptr && frame.unknown > Duration{}) return;
  if (votes_.size() == kFramesThatVote) votes_.erase(votes_.begin());
  const WaitSite vote = votes_.emplace_back(longest != nullptr ? longest->site : WaitSite{});
  const auto agreeing =
      std::ranges::count_if(votes_, [&](const WaitSite& other) { return vote.matches(other); });
  if (longest != nullptr && agreeing * 2 > std::ssize(votes_)) site_ = vote;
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

// A loop that has nothing to draw sleeps again and again between its frames. Inside a function that does the
// frames' work, that work is retrying something.
bool PacingWait::is_idle_loop(const Snapshot& snapshot, const SiteWaits& waits) const {
  if (waits.kind != WaitKind::Sleep || waits.site.other || waits.spans.size() < kSleepsOfAnIdleLoop)
    return false;
  if (!was_program_quiet(snapshot, waits)) return false;
  if (!site_) return true;
  const std::vector<FunctionId> pacing = functions_of(snapshot, site_->own);
  std::vector<FunctionId> callers = callers_of(snapshot, waits.site.own, pacing);
  const auto branch = std::ranges::mismatch(callers, pacing).in1;
  if (branch == callers.end()) return true;
  callers.erase(branch + 1, callers.end());

  const auto& samples = snapshot.cpu.recent;
  const std::size_t end = first_after(samples, waits.spans.front().begin);
  std::size_t inside = 0;
  for (std::size_t i = end - std::min(end, kSamplesOfWork); i < end; ++i)
    inside += starts_with_calls(functions_of(snapshot, samples[i].stack), callers) ? 1 : 0;
  return inside <= kSamplesOfWork / 10;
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
      if (weight.activity != Activity::Waiting) continue;
      weight.is_pacing = (site_ && (weight.stack == site_->own || weight.stack == site_->other)) ||
                         (weight.kind == WaitKind::Event && waits_for_input(snapshot, weight.stack));
    }
  }
}

void PacingWait::move_stacks(const StackMove& move) {
  for (WaitSite& vote : votes_) vote = {move(vote.own), move(vote.other)};
  if (site_) site_ = {move(site_->own), move(site_->other)};
}

}  // namespace rsvp
