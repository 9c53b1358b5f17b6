#include "analysis/paths/episode_builder.h"

#include <algorithm>
#include <map>

#include "analysis/paths/path_steps.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostEpisodeWeights = 2048;
constexpr std::size_t kMostLanes = 16;
constexpr std::size_t kLanesWithBystanders = 8;
constexpr std::int64_t kLaneResolution = 128;

template <class Visit>
void for_each_stretch(const Timeline& timeline, Timestamp begin, Timestamp end, Visit visit) {
  end = std::min(end, timeline.ended_at.value_or(end));
  for (std::size_t i = timeline.index_before(begin).value_or(0); i < timeline.entries.size(); ++i) {
    const Timeline::Entry& entry = timeline.entries[i];
    if (entry.time >= end) break;
    const Timeline::Entry* next = i + 1 < timeline.entries.size() ? &timeline.entries[i + 1] : nullptr;
    const bool ends_within = next != nullptr && next->time <= end;
    const Lane::Stretch stretch{std::max(begin, entry.time), ends_within ? next->time : end,
                                entry.sched_state.activity, entry.sched_state.kind,
                                ends_within ? next->waker : Waker{}};
    if (stretch.end > stretch.begin) visit(stretch, i);
  }
}

// If there are too many stretches to draw, short ones are joined under the activity with the most time.
std::vector<Lane::Stretch> coarsened(std::vector<Lane::Stretch> stretches, Duration grain) {
  if (stretches.size() <= 2 * kLaneResolution) return stretches;
  std::vector<Lane::Stretch> joined;
  for (std::size_t i = 0; i < stretches.size();) {
    Lane::Stretch sum = stretches[i];
    std::map<std::pair<Activity, WaitKind>, Duration> times;
    for (const std::size_t first = i;
         i < stretches.size() && (i == first || stretches[i].end - sum.begin <= grain); ++i) {
      times[{stretches[i].activity, stretches[i].kind}] += stretches[i].end - stretches[i].begin;
      sum.end = stretches[i].end;
      sum.waker = stretches[i].waker;
    }
    std::tie(sum.activity, sum.kind) =
        std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
    joined.push_back(sum);
  }
  return joined;
}

Lane lane_of(ThreadId thread, const Timeline& timeline, const Episode& episode) {
  std::vector<Lane::Stretch> stretches;
  for_each_stretch(timeline, episode.begin, episode.end,
                   [&](const Lane::Stretch& stretch, std::size_t) { stretches.push_back(stretch); });
  const bool is_new =
      !timeline.entries.empty() && timeline.entries.front().waker.kind == Waker::Kind::Creator;
  const Timestamp watched_from = stretches.empty() ? episode.end : stretches.front().begin;
  if (watched_from > episode.begin && !is_new)
    stretches.insert(stretches.begin(), {episode.begin, watched_from});
  return {thread, coarsened(std::move(stretches), episode.length() / kLaneResolution)};
}

void add_once(std::vector<ThreadId>& threads, ThreadId thread) {
  if (std::ranges::count(threads, thread) == 0) threads.push_back(thread);
}

std::vector<ThreadId> by_cpu_time(const std::vector<StackWeight>& weights) {
  std::map<ThreadId, Duration> times;
  for (const StackWeight& weight : weights) {
    if (weight.activity == Activity::Running) times[weight.thread] += weight.tally.time();
  }
  std::vector<ThreadId> threads;
  threads.reserve(times.size());
  for (const auto& [thread, time] : times) threads.push_back(thread);
  std::ranges::stable_sort(threads, std::greater{}, [&](ThreadId thread) { return times[thread]; });
  return threads;
}

}  // namespace

Episode EpisodeBuilder::episode_of(ThreadId thread, Timestamp begin, Timestamp end,
                                   std::vector<PathStep> pieces) const {
  effort_ += pieces.size() + first_after(state_.cpu.recent, end) - first_after(state_.cpu.recent, begin);
  return {.thread = thread, .begin = begin, .end = end, .path = steps_from(state_, std::move(pieces))};
}

std::shared_ptr<const Episode> EpisodeBuilder::keep(Episode episode) {
  if (!episode.id) episode.id = {next_id_.value++};
  std::vector<ThreadId> threads;
  for (const PathStep& step : episode.path) add_once(threads, step.thread);
  add_once(threads, episode.thread);
  add_weights(episode, threads);

  if (threads.size() > kMostLanes) threads.erase(threads.begin(), threads.end() - kMostLanes);
  for (const ThreadId thread : by_cpu_time(episode.weights)) {
    if (threads.size() < kLanesWithBystanders) add_once(threads, thread);
  }
  for (const ThreadId thread : threads)
    episode.lanes.push_back(lane_of(thread, timelines_.of(thread), episode));
  return std::make_shared<const Episode>(std::move(episode));
}

// The waits of a thread that never switched during the episode are left out, unless it is in `threads`.
void EpisodeBuilder::add_weights(Episode& episode, const std::vector<ThreadId>& threads) const {
  std::vector<StackWeight>& weights = episode.weights;
  for (std::size_t i = first_after(state_.cpu.recent, episode.begin),
                   end = first_after(state_.cpu.recent, episode.end);
       i < end; ++i) {
    const StoredSample& sample = state_.cpu.recent[i];
    weights.push_back(
        {sample.thread, sample.stack, Activity::Running, WaitKind::Unknown, {1, sample.weight}});
  }
  std::vector<ThreadId> weighed = threads;
  for (const auto& [thread, timeline] : timelines_.active_since(episode.begin)) {
    if (timeline->index_before(episode.begin) != timeline->index_before(episode.end) &&
        std::ranges::count(threads, thread) == 0)
      weighed.push_back(thread);
  }
  for (const ThreadId thread : weighed) {
    const Timeline& timeline = timelines_.of(thread);
    for_each_stretch(timeline, episode.begin, episode.end,
                     [&](const Lane::Stretch& stretch, std::size_t index) {
                       if (stretch.activity != Activity::Waiting && stretch.activity != Activity::Runnable)
                         return;
                       const StackId stack = stack_within(state_, thread, timeline, index, episode.begin);
                       weights.push_back({thread,
                                          stack ? stack : kNoStack,
                                          stretch.activity,
                                          stretch.kind,
                                          {0, stretch.end - stretch.begin}});
                     });
  }
  effort_ += weights.size();
  sum_weights(weights);
  if (weights.size() <= kMostEpisodeWeights) return;
  for (std::size_t i = kMostEpisodeWeights; i < weights.size(); ++i) weights[i].stack = kTrimmedStack;
  sum_weights(weights);
}

}  // namespace rsvp
