#include "analysis/causes/typical_path.h"

#include <algorithm>

namespace rsvp {
namespace {

constexpr std::size_t kMostTypicalWeights = 2048;
constexpr std::size_t kSpansRemembered = 32;

void add_sorted(std::vector<StackWeight>& weights, const StackWeight& more) {
  const auto place = std::ranges::lower_bound(weights, more.key(), {}, &StackWeight::key);
  if (place != weights.end() && place->key() == more.key()) {
    place->tally += more.tally;
  } else {
    weights.insert(place, more);
  }
}

// Short-lived threads would multiply each stack, so threads are merged before the lightest stacks go.
void bound_weights(std::vector<StackWeight>& weights) {
  std::vector<StackWeight> pooled;
  for (StackWeight weight : weights) {
    if (!pooled.empty() && pooled.back().stack == weight.stack) weight.thread = pooled.back().thread;
    add_sorted(pooled, weight);
  }
  if (pooled.size() > kMostTypicalWeights * 3 / 4) {
    std::ranges::sort(pooled, std::greater{}, [](const StackWeight& weight) { return weight.tally.weight; });
    pooled.resize(kMostTypicalWeights * 3 / 4);
    std::ranges::sort(pooled, {}, &StackWeight::key);
  }
  weights = std::move(pooled);
}

// A request that queued for a moment behind a slow one must not make that one's code seem ordinary.
Duration own_time_of(const Episode& episode) {
  Duration time = episode.length();
  for (const PathStep& step : episode.path) {
    if (step.is_behind()) time -= step.length();
  }
  return time;
}

}  // namespace

void TypicalPath::add(const Episode& episode) {
  ++episodes;
  time += own_time_of(episode);
  if (first_spans.size() < kSpansRemembered) first_spans.emplace_back(episode.begin, episode.end);
  for (const PathStep& step : episode.path) {
    if (step.is_behind()) continue;
    for (const StackWeight& weight : step.weights) add_sorted(weights, weight);
  }
  if (weights.size() > kMostTypicalWeights) bound_weights(weights);
}

TypicalPath TypicalPath::without(const Episode& episode) const {
  TypicalPath others = *this;
  if (std::erase(others.first_spans, std::pair(episode.begin, episode.end)) == 0) return others;
  if (--others.episodes == 0) return {};
  others.time -= own_time_of(episode);
  for (const PathStep& step : episode.path) {
    if (step.is_behind()) continue;
    for (const StackWeight& own : step.weights) {
      const auto sum = std::ranges::lower_bound(others.weights, own.key(), {}, &StackWeight::key);
      if (sum != others.weights.end() && sum->key() == own.key())
        sum->tally.weight -= std::min(sum->tally.weight, own.tally.weight);
    }
  }
  return others;
}

std::shared_ptr<const TypicalPath> with_moved_stacks(const TypicalPath& typical, const StackMove& move) {
  auto moved =
      std::make_shared<TypicalPath>(TypicalPath{typical.episodes, typical.time, {}, typical.first_spans});
  for (StackWeight weight : typical.weights) {
    weight.stack = move(weight.stack);
    add_sorted(moved->weights, weight);
  }
  return moved;
}

}  // namespace rsvp
