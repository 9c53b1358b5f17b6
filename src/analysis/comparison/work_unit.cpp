#include "analysis/comparison/work_unit.h"

#include <algorithm>

#include "analysis/profile/selection.h"

namespace rsvp {
namespace {

// With fewer, they may be the start-up or the health checks of a program whose work is something else.
constexpr std::uint64_t kFewestCalls = 10;

std::optional<TimeRange> range_of(const Snapshot& snapshot, const Query& query, const Profile& profile) {
  const std::uint64_t taken = query.measure().is_time() ? profile.total.samples : profile.stacks_taken;
  const bool has_lost_start = snapshot.cpu.folded.empty() && snapshot.timed_since != Timestamp{};
  const bool starts_at_oldest =
      query.measure().has_waits || has_lost_start || (query.newest && taken >= *query.newest);
  const Timestamp after =
      std::max(query.after.value_or(snapshot.start),
               starts_at_oldest ? profile.oldest.value_or(snapshot.start) : snapshot.start);
  const Timestamp until = std::min(query.until.value_or(snapshot.now), snapshot.now);
  if (after <= snapshot.start && until == snapshot.now) return std::nullopt;
  return TimeRange{after, std::max(after, until)};
}

// An episode is compared with the mean frame or call of the other side.
RunFigures episodes_in(const Snapshot& snapshot, const Scope& scope) {
  RunFigures figures;
  const auto is_chosen = [&](const Episode& episode) {
    return scope.kind == Scope::Kind::AllHitches ? std::ranges::count(scope.hidden, episode.id) == 0
                                                 : episode.id == scope.episode;
  };
  const auto add_call = [&](const TransactionKind& kind) {
    figures.calls = {{kind.name, kind.source, {}, 1}};
  };
  for (const Hitch& hitch : snapshot.frames.hitches) {
    if (!is_chosen(*hitch.episode)) continue;
    figures.frames.unmeasured += hitch.frames;
    figures.length += hitch.episode->length();
  }
  if (scope.kind == Scope::Kind::AllHitches) return figures;
  if (const Episode* episode = find_episode(snapshot, scope.episode)) figures.length = episode->length();
  for (const TransactionKind& kind : snapshot.transactions) {
    if (std::ranges::any_of(kind.kept, [&](const auto& episode) { return is_chosen(*episode); }))
      add_call(kind);
  }
  if (const auto& picked = snapshot.picked; picked && is_chosen(*picked->episode)) {
    if (picked->kind) add_call(snapshot.transactions[*picked->kind]);
    if (picked->frame) figures.frames.unmeasured = 1;
  }
  return figures;
}

double seconds_in(const CallLengths& calls) {
  return to_seconds(calls.lengths.mean_of_longest(1)) * static_cast<double>(calls.count);
}

const CallLengths* busiest_port(const RunFigures& figures) {
  const CallLengths* busiest = nullptr;
  for (const CallLengths& calls : figures.calls) {
    if (calls.source == TransactionSource::Socket &&
        (busiest == nullptr || seconds_in(calls) > seconds_in(*busiest)))
      busiest = &calls;
  }
  return busiest;
}

}  // namespace

ProfiledWork ProfiledWork::of(const Snapshot& snapshot, const Query& query, const Profile& profile,
                              const ProfiledWork* earlier) {
  if (query.scope.kind != Scope::Kind::Everything)
    return {.figures = std::make_shared<const RunFigures>(episodes_in(snapshot, query.scope)),
            .is_of_episodes = true};
  ProfiledWork work{range_of(snapshot, query, profile), snapshot.now};
  work.is_whole_life = !work.range && rsvp::is_whole_life(snapshot);
  const bool is_known = earlier != nullptr && !earlier->is_of_episodes && earlier->range == work.range &&
                        earlier->as_of == work.as_of;
  work.figures =
      is_known ? earlier->figures : std::make_shared<const RunFigures>(run_figures(snapshot, work.range));
  Query waits{.mode = Mode::Wait, .with_idle_threads = true};
  if (work.range) waits.after = work.range->after;
  if (work.range) waits.until = work.range->until;
  work.runnable = is_known ? earlier->runnable : make_profile(snapshot, waits).waits.runnable;
  return work;
}

std::vector<std::pair<const CallLengths*, const CallLengths*>> paired_calls(const RunFigures& before,
                                                                            const RunFigures& now) {
  std::vector<std::pair<const CallLengths*, const CallLengths*>> pairs;
  bool shares_a_port = false;
  for (const CallLengths& calls : now.calls) {
    const auto earlier = std::ranges::find_if(before.calls, [&](const CallLengths& each) {
      return each.name == calls.name && each.source == calls.source;
    });
    if (earlier == before.calls.end()) continue;
    pairs.emplace_back(&*earlier, &calls);
    shares_a_port = shares_a_port || calls.source == TransactionSource::Socket;
  }
  if (!shares_a_port && busiest_port(before) != nullptr && busiest_port(now) != nullptr)
    pairs.emplace_back(busiest_port(before), busiest_port(now));
  std::ranges::stable_sort(pairs, std::greater{}, [](const auto& pair) { return seconds_in(*pair.second); });
  return pairs;
}

WorkUnit shared_unit(const ProfiledWork& before, const ProfiledWork& now) {
  const auto have = [&](std::uint64_t count_before, std::uint64_t count_now, std::uint64_t fewest) {
    return count_before >= (before.is_of_episodes ? 1 : fewest) &&
           count_now >= (now.is_of_episodes ? 1 : fewest);
  };
  const auto unit = [](WorkUnit::Kind kind, auto count_before, auto count_now, auto span_before,
                       auto span_now) {
    return WorkUnit{
        kind, static_cast<double>(count_before), static_cast<double>(count_now), {}, span_before, span_now};
  };
  const FrameTotals& frames_before = before.figures->frames;
  const FrameTotals& frames_now = now.figures->frames;
  if (have(frames_before.count(), frames_now.count(), kFramesWorthKeeping))
    return unit(WorkUnit::Kind::Frame, frames_before.count(), frames_now.count(), frames_before.span,
                frames_now.span);

  // What the user has marked comes first. The mix may differ, so each kind weighs what it took in the
  // baseline.
  const auto pairs = paired_calls(*before.figures, *now.figures);
  WorkUnit calls{WorkUnit::Kind::Call, 0, 0};
  std::uint64_t count_before = 0;
  std::uint64_t count_now = 0;
  for (const auto& [earlier, later] : pairs) {
    if (!is_marked(later->source)) continue;
    const double weight = std::max(1e-9, to_seconds(earlier->lengths.mean_of_longest(1)));
    calls.before += weight * static_cast<double>(earlier->count);
    calls.now += weight * static_cast<double>(later->count);
    count_before += earlier->count;
    count_now += later->count;
    if (earlier->span) calls.span_before = extended(calls.span_before, *earlier->span);
    if (later->span) calls.span_now = extended(calls.span_now, *later->span);
  }
  if (have(count_before, count_now, kFewestCalls)) {
    calls.now *= static_cast<double>(count_before) / calls.before;
    calls.before = static_cast<double>(count_before);
    return calls;
  }
  for (const auto& [earlier, later] : pairs) {
    if (later->source == TransactionSource::Socket && have(earlier->count, later->count, kFewestCalls))
      return unit(WorkUnit::Kind::Request, earlier->count, later->count, earlier->span, later->span);
  }
  // One that failed may have done only a part of its work.
  if (before.is_whole_life && now.is_whole_life && before.figures->failure == now.figures->failure)
    return {WorkUnit::Kind::Run};
  const auto seconds = [](const ProfiledWork& work) {
    return to_seconds(std::max<Duration>(work.figures->length, std::chrono::milliseconds(1)));
  };
  return {WorkUnit::Kind::Second, seconds(before), seconds(now)};
}

std::string_view name_of(WorkUnit::Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>({"frame", "call", "request", "run", "second"});
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string per_text(const WorkUnit& unit) {
  return " per " + std::string(name_of(unit.kind));
}

}  // namespace rsvp
