#include "analysis/paths/path_steps.h"

#include <algorithm>
#include <map>
#include <span>

#include "analysis/paths/step_place.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostSteps = 48;
// A step absorbs interruptions of at most 1/50 of its length.
constexpr int kInterruptionsPerStep = 50;

using Steps = std::vector<PathStep>;

void weigh_pieces(const Snapshot& state, Steps& pieces) {
  std::size_t next = first_after(state.cpu.recent, pieces.front().begin);
  for (PathStep& piece : pieces) {
    Duration sampled{};
    for (; next < state.cpu.recent.size() && state.cpu.recent[next].time <= piece.end; ++next) {
      const StoredSample& sample = state.cpu.recent[next];
      if (sample.thread != piece.thread || piece.state == Activity::Waiting) continue;
      piece.weights.push_back(
          {sample.thread, sample.stack, Activity::Running, WaitKind::Unknown, {1, sample.weight}});
      sampled += sample.weight;
    }
    piece.state = activity_given_samples(piece.state, piece.length(), sampled);
    if (piece.state == Activity::Running) continue;
    const Duration rest = piece.state == Activity::Unknown ? piece.length() - sampled : piece.length();
    piece.weights.push_back(
        {piece.thread, piece.stack ? piece.stack : kNoStack, piece.state, piece.kind, {0, rest}});
  }
}

auto likeness_of(const PathStep& step) {
  return std::tuple(step.thread, step.state, step.kind, step.is_queued,
                    step.state == Activity::Waiting ? step.stack : StackId{}, step.object, step.role,
                    step.role_is_inferred, step.gil_waiter);
}

void take_weights(PathStep& into, const PathStep& from) {
  into.weights.insert(into.weights.end(), from.weights.begin(), from.weights.end());
}

void extend(PathStep& step, const PathStep& next) {
  step.end = next.end;
  take_weights(step, next);
}

// Joins pieces that are alike, along with brief interruptions between them.
Steps without_interruptions(Steps pieces) {
  Steps steps;
  Duration taken_in{};  // by the last step
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    PathStep& piece = pieces[i];
    if (!steps.empty() && piece.link == PathStep::Link::SameThread &&
        likeness_of(steps.back()) == likeness_of(piece)) {
      extend(steps.back(), piece);
      if (piece.state == Activity::Waiting) steps.back().ended_by = piece.ended_by;
      continue;
    }
    std::size_t resumed = i;
    const Duration allowed =
        steps.empty() ? Duration{} : steps.back().length() / kInterruptionsPerStep - taken_in;
    while (resumed < pieces.size() && pieces[resumed].end - piece.begin <= allowed &&
           likeness_of(pieces[resumed]) != likeness_of(steps.back()))
      ++resumed;
    if (resumed > i && resumed < pieces.size() && likeness_of(pieces[resumed]) == likeness_of(steps.back())) {
      taken_in += pieces[resumed].begin - piece.begin;
      for (; i < resumed; ++i) extend(steps.back(), pieces[i]);
      extend(steps.back(), pieces[resumed]);
      continue;
    }
    taken_in = {};
    steps.push_back(std::move(piece));
  }
  return steps;
}

// Nearly every wake-up leaves a thread runnable for some microseconds, which is not worth a step.
Steps without_wake_up_delays(Steps steps) {
  constexpr Duration kUsualDelay = std::chrono::microseconds(250);
  Duration allowed = (steps.back().end - steps.front().begin) / kInterruptionsPerStep;
  Steps kept;
  bool follows_a_delay = false;
  for (PathStep& step : steps) {
    if (follows_a_delay && step.state == Activity::Running && step.link == PathStep::Link::SameThread) {
      allowed -= kept.back().length();
      kept.back().state = Activity::Running;
      kept.back().is_queued = step.is_queued;
      kept.back().role = step.role;
      kept.back().role_is_inferred = step.role_is_inferred;
      kept.back().queued_on = step.queued_on;
      kept.back().gil_waiter = step.gil_waiter;
      extend(kept.back(), step);
      follows_a_delay = false;
      continue;
    }
    const bool was_preempted =
        !kept.empty() && kept.back().state == Activity::Running && step.link == PathStep::Link::SameThread;
    follows_a_delay =
        step.state == Activity::Runnable && !was_preempted && step.length() <= std::min(allowed, kUsualDelay);
    kept.push_back(std::move(step));
  }
  return kept;
}

// Sums steps that are alike, and lays them end to end in order of appearance.
void append_regrouped(Steps& steps, std::span<PathStep> run, bool ignores_stacks) {
  const std::size_t first = steps.size();
  std::map<decltype(likeness_of(run.front())), std::size_t> index;
  Timestamp time = run.front().begin;
  for (PathStep& step : run) {
    auto likeness = likeness_of(step);
    if (ignores_stacks)
      std::tie(std::get<StackId>(likeness), std::get<ObjectId>(likeness)) = std::pair<StackId, ObjectId>();
    const auto [entry, is_new] = index.try_emplace(likeness, steps.size());
    if (is_new) {
      steps.push_back(std::move(step));
      continue;
    }
    PathStep& sum = steps[entry->second];
    sum.end += step.length();
    sum.pieces += step.pieces;
    if (sum.ended_by != step.ended_by) sum.ended_by = {};
    if (sum.object != step.object) sum.object = {};
    take_weights(sum, step);
  }
  for (std::size_t i = first; i < steps.size(); ++i) {
    steps[i].end = time + steps[i].length();
    steps[i].begin = std::exchange(time, steps[i].end);
  }
}

template <class Continues>
Steps regrouped(Steps steps, bool ignores_stacks, Continues continues) {
  Steps result;
  for (std::size_t begin = 0; begin < steps.size();) {
    std::size_t end = begin + 1;
    while (end < steps.size() && continues(steps[end - 1], steps[end])) ++end;
    const std::span run(steps.data() + begin, end - begin);
    if (run.size() > 3) {
      append_regrouped(result, run, ignores_stacks);
    } else {
      std::ranges::move(run, std::back_inserter(result));
    }
    begin = end;
  }
  return result;
}

bool is_preemption(const PathStep& before, const PathStep& step) {
  const auto is_ready = [](const PathStep& s) {
    return s.state == Activity::Running || s.state == Activity::Runnable;
  };
  return is_ready(before) && is_ready(step) && before.thread == step.thread &&
         step.link == PathStep::Link::SameThread && before.is_queued == step.is_queued;
}

// With hundreds of threads, regrouping still leaves too many steps. Runs of short ones are then joined.
void absorb_shortest(Steps& steps) {
  if (steps.size() <= kMostSteps) return;
  std::vector<Duration> lengths;
  for (const PathStep& step : steps) lengths.push_back(step.length());
  std::ranges::sort(lengths, std::greater{});
  Steps kept;
  bool is_mixture = false;
  for (PathStep& step : steps) {
    const bool is_short = step.length() <= lengths[kMostSteps / 2];
    if (is_short && is_mixture) {
      extend(kept.back(), step);
      kept.back().pieces += step.pieces;
      kept.back().state = Activity::Unknown;
      kept.back().is_mixture = true;
      kept.back().object = {};
    } else {
      kept.push_back(std::move(step));
    }
    is_mixture = is_short;
  }
  steps = std::move(kept);
}

}  // namespace

void sum_weights(std::vector<StackWeight>& weights) {
  const auto key = [](const StackWeight& weight) { return weight.key(); };
  std::ranges::sort(weights, {}, key);
  weights = sum_by_key(weights, key);
  weights.shrink_to_fit();
}

std::vector<PathStep> steps_from(const Snapshot& state, std::vector<PathStep> pieces) {
  if (pieces.empty()) return {};
  const Duration span = pieces.back().end - pieces.front().begin;
  weigh_pieces(state, pieces);
  Steps steps = without_wake_up_delays(without_interruptions(std::move(pieces)));
  steps = regrouped(std::move(steps), false, is_preemption);
  for (Duration shortest = span / 256; steps.size() > kMostSteps && shortest < 4 * span;
       shortest = shortest * 4 + Duration(1)) {
    steps = regrouped(std::move(steps), shortest > span / 8,
                      [shortest](const PathStep& before, const PathStep& step) {
                        return before.length() <= shortest && step.length() <= shortest;
                      });
  }
  absorb_shortest(steps);
  for (PathStep& step : steps) {
    sum_weights(step.weights);
    step.stack = place_of(state, step).stack;
  }
  return steps;
}

}  // namespace rsvp
