#include "analysis/incidents/late_episodes.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/frames/frame_figures.h"
#include "analysis/frames/frame_totals.h"
#include "analysis/frames/hitch_cause.h"
#include "analysis/incidents/main_code.h"
#include "analysis/paths/thread_process.h"
#include "analysis/process/threads.h"
#include "analysis/transactions/transaction_causes.h"
#include "analysis/transactions/transaction_statistics.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"

namespace rsvp {
namespace {

using Late = LateEpisodes::Late;

// By then its names have arrived, as have the requests that queued behind it.
constexpr Duration kTimeAfterIncident = std::chrono::milliseconds(1500);
constexpr Duration kShortestHang = std::chrono::seconds(5);
constexpr std::uint64_t kFewestForUsualLength = 10;
constexpr std::size_t kRememberedIncidents = 256;

Incident::Kind incident_kind_of(const TransactionKind& kind) {
  if (kind.source == TransactionSource::Socket) return Incident::Kind::SlowRequest;
  return kind.source == TransactionSource::EventLoop ? Incident::Kind::Stall : Incident::Kind::SlowCall;
}

Late late_episode(Incident::Kind kind, const Episode& episode, Duration usual, const Cause& cause,
                  const std::string& opening) {
  return {{kind, episode.begin, episode.length(), 0, cause.group, opening + cause.sentence,
           std::max(Duration{}, episode.length() - usual)},
          episode.thread,
          episode.id};
}

bool are_one_incident(const Late& first, const Late& second) {
  const Incident& one = first.incident;
  const Incident& other = second.incident;
  const Duration overlap = std::min(first.end(), second.end()) - std::max(one.begin, other.begin);
  if (overlap <= Duration{}) return false;
  if (one.begin == other.begin || one.cause == other.cause) return true;
  // A thread can serve many requests at once, so only a delay that fills most of both is surely the same.
  return first.thread == second.thread && 2 * overlap >= std::max(one.length, other.length);
}

// The longest tells the most. Of about equal ones, a frame means more to a user than a call, and a call more
// than a turn.
Duration worth_of(const Late& late) {
  const Incident& incident = late.incident;
  if (incident.kind == Incident::Kind::Hitch) return incident.length * 2;
  return incident.kind == Incident::Kind::Stall ? incident.length / 2 : incident.length;
}

bool is_in_deadlock(const Snapshot& snapshot, ThreadId thread) {
  return std::ranges::any_of(snapshot.locks.deadlocks, [&](const Deadlock& deadlock) {
    return deadlock.is_certain && (std::ranges::count(deadlock.cycle, thread, &LockWait::thread) > 0 ||
                                   std::ranges::count(deadlock.blocked, thread, &LockWait::thread) > 0);
  });
}

// A program that has nothing to draw waits too: for input, in a sleep, or for a condition. So a wait for a
// lock or a condition counts only in a program that has never paused its frames.
std::optional<Late> hung_frame(const Snapshot& snapshot, Duration limit) {
  const Duration age = unfinished_frame(snapshot);
  if (age < limit || snapshot.frames.recent.empty() || !snapshot.frames.last_end) return std::nullopt;
  const Thread* thread = find_thread(snapshot, snapshot.frames.recent.back().thread);
  if (thread == nullptr || thread->state == ThreadState::Ended || is_in_deadlock(snapshot, thread->id))
    return std::nullopt;
  const FrameTotals& totals = *snapshot.frames.totals;
  const bool is_locked_out =
      thread->state == ThreadState::Sleeping && thread->blocked_for == WaitKind::Lock &&
      totals.lengths.count() >= kFramesWorthKeeping && totals.idle + totals.doubtful == 0;
  if (recent_load(*thread, snapshot.now) < 0.5 && thread->state != ThreadState::DiskWait && !is_locked_out)
    return std::nullopt;
  const Timestamp begin = *snapshot.frames.last_end;
  const auto code = main_code(snapshot, {.after = begin, .only_thread = thread->id, .mode = Mode::Wall});
  Incident incident{Incident::Kind::Hang,
                    begin,
                    age,
                    0,
                    code ? code->name : "an unknown cause",
                    fmt::format("No frame has ended for {}", duration_text(age))};
  if (code) {
    incident.sentence +=
        fmt::format(", and thread {} spent {} of that in {}", thread_name(snapshot, thread->id),
                    percent_text(code->share), code->place);
  }
  return Late{incident, thread->id};
}

}  // namespace

Duration LateEpisodes::limit_for(Duration usual) const {
  return slower_than_.value_or(usual + std::max(usual, kShortestStall));
}

std::optional<Duration> LateEpisodes::limit_for(const TransactionKind& kind) const {
  if (kind.source == TransactionSource::Startup) return std::nullopt;
  if (slower_than_) return slower_than_;
  if (!kind.statistics || kind.statistics->lengths.count() < kFewestForUsualLength) return std::nullopt;
  return std::max(limit_for(median_of(kind)), kind.statistics->fence());
}

// A long poll or a blocking pop is meant to wait, and no thread waits with it.
Duration LateEpisodes::excused_time_in(const Episode& episode) const {
  Duration pending{};
  for (const PathStep& step : episode.path) {
    if (step.role == PathStep::Role::Pending && !slower_than_) pending += step.length();
  }
  return pending;
}

std::vector<Late> LateEpisodes::unjudged(const Snapshot& snapshot) {
  std::vector<Late> late;
  const std::set<EpisodeId> judged = std::exchange(judged_, {});
  const auto is_new_and_late = [&](const Episode& episode, bool is_late) {
    if (judged.contains(episode.id) || !is_late) judged_.insert(episode.id);
    return !judged_.contains(episode.id);
  };
  for (const Hitch& hitch : snapshot.frames.hitches) {
    // A stretch of slow frames keeps its id while it grows, so it is not judged before it is late.
    if (hitch.is_doubtful || hitch.episode->length() / hitch.frames <= limit_for(hitch.expected)) continue;
    if (is_new_and_late(*hitch.episode, true)) {
      late.push_back(late_episode(Incident::Kind::Hitch, *hitch.episode, hitch.frames * hitch.expected,
                                  explain(snapshot, hitch), hitch.frames == 1 ? "A frame took " : ""));
    }
  }
  for (const TransactionKind& kind : snapshot.transactions) {
    const Duration limit = limit_for(kind).value_or(Duration::max());
    for (const auto& episode : kind.kept) {
      if (is_new_and_late(*episode, episode->length() - excused_time_in(*episode) > limit)) {
        late.push_back(late_episode(incident_kind_of(kind), *episode, median_of(kind),
                                    explain(snapshot, kind, *episode), one_of(kind) + " took "));
      }
    }
  }
  return late;
}

void LateEpisodes::add_hangs(const Snapshot& snapshot, std::vector<Late>& late) const {
  const Duration least = std::max(kShortestHang, slower_than_.value_or(Duration{}));
  const auto is_reported = [&](Timestamp begin) {
    return std::ranges::any_of(reported_, [&](const Late& each) { return each.incident.begin == begin; });
  };
  if (snapshot.frames.last_end && !is_reported(*snapshot.frames.last_end)) {
    if (auto frame = hung_frame(snapshot, least)) late.push_back(std::move(*frame));
  }
  for (const TransactionKind& kind : snapshot.transactions) {
    if (kind.source == TransactionSource::Startup || kind.source == TransactionSource::Input) continue;
    for (const OpenTransaction& open : kind.open) {
      if (open.age < std::max(least, limit_for(kind).value_or(least)) || open.has_thread_moved_on ||
          2 * excused_time_in(*open.episode) > open.episode->length() || is_reported(open.begin) ||
          is_in_deadlock(snapshot, open.thread))
        continue;
      const Cause cause = explain(snapshot, kind, open);
      late.push_back({{Incident::Kind::Hang, open.begin, open.age, 0, cause.group,
                       open_text(snapshot, kind, open) + ": " + cause.sentence},
                      open.thread});
    }
  }
}

std::vector<Incident> LateEpisodes::find(const Snapshot& snapshot, bool is_last) {
  std::vector<Late> late = unjudged(snapshot);
  if (!snapshot.exit) add_hangs(snapshot, late);
  std::ranges::stable_sort(late, std::greater{}, worth_of);

  std::vector<Incident> found;
  std::vector<Late> held_back;
  for (Late& one : late) {
    const auto is_the_same = [&](const Late& other) { return are_one_incident(one, other); };
    if (std::ranges::any_of(held_back, is_the_same)) continue;
    const auto same = std::ranges::find_if(reported_, is_the_same);
    if (same == reported_.end() && one.episode && !is_last &&
        snapshot.caught_up_at - one.end() < kTimeAfterIncident) {
      held_back.push_back(std::move(one));
      continue;
    }
    if (one.episode) judged_.insert(one.episode);
    if (same == reported_.end()) found.push_back(one.incident);
    const bool ends_a_hang =
        same != reported_.end() && !same->episode && one.episode && one.end() > same->end();
    if (ends_a_hang) {
      remarks_.push_back(fmt::format("the hang in {} ended after {}", same->incident.cause,
                                     duration_text(one.incident.length)));
      // It now covers all that queued behind it.
      same->incident.length = one.end() - same->incident.begin;
      same->episode = one.episode;
    }
    if (same == reported_.end()) reported_.push_back(std::move(one));
    if (reported_.size() > kRememberedIncidents) reported_.pop_front();
  }
  return found;
}

}  // namespace rsvp
