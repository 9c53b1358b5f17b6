#include "analysis/causes/findings.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/causes/excess_tree.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kFewestSamplesToFit = 8;

bool lacks_stack(const Snapshot& snapshot, const StackWeight& weight) {
  return !weight.stack || snapshot[weight.stack].location == kNoStackLocation;
}

Finding::Kind finding_kind(const StackWeight& weight) {
  if (weight.activity == Activity::Waiting) return Finding::Kind::Blocked;
  if (weight.activity == Activity::Runnable) return Finding::Kind::Runnable;
  if (weight.activity == Activity::Unknown) return Finding::Kind::Unseen;
  return weight.tally.samples > 0 ? Finding::Kind::Running : Finding::Kind::Unsampled;
}

template <class Test>
Duration time_where(const std::vector<StackWeight>& weights, Test test) {
  Duration sum{};
  for (const StackWeight& weight : weights) {
    if (test(weight)) sum += weight.tally.time();
  }
  return sum;
}

Duration time_of_all(const std::vector<StackWeight>& weights) {
  return time_where(weights, [](const StackWeight& /*weight*/) { return true; });
}

Duration per_episode(Duration sum, const TypicalPath& ordinary) {
  return sum / static_cast<std::int64_t>(std::max<std::uint64_t>(1, ordinary.episodes));
}

Finding located(const Excess& excess, const ExcessTree& tree, const Episode& episode) {
  Finding finding{excess.activity == Activity::Waiting ? Finding::Kind::Blocked : Finding::Kind::Running,
                  excess.time,
                  excess.samples,
                  excess.function,
                  excess.place,
                  excess.group,
                  excess.split};
  std::map<std::pair<StackId, WaitKind>, Duration> stacks;
  for (const PathStep& step : episode.path) {
    Duration& in_step = finding.by_step.emplace_back();
    for (const StackWeight& weight : step.weights) {
      if (!tree.is_part_of(excess, weight)) continue;
      in_step += weight.tally.time();
      stacks[{weight.stack, weight.kind}] += weight.tally.time();
    }
  }
  const auto heaviest = std::ranges::max_element(stacks, {}, [](const auto& entry) { return entry.second; });
  if (heaviest != stacks.end()) std::tie(finding.stack, finding.wait) = heaviest->first;
  return finding;
}

// Time that has no stack in the call tree, including the part of a step that its weights do not cover.
Finding unlocated(Finding::Kind kind, Activity state, const Episode& episode, const TypicalPath& ordinary) {
  const auto is_of_kind = [kind](const StackWeight& weight) { return finding_kind(weight) == kind; };
  Finding finding{kind};
  for (const PathStep& step : episode.path) {
    const Duration rest = step.state == state ? step.length() - time_of_all(step.weights) : Duration{};
    finding.by_step.push_back(time_where(step.weights, is_of_kind) + rest);
  }
  Duration usual = time_where(ordinary.weights, is_of_kind);
  if (kind != Finding::Kind::Runnable)
    usual += std::max(Duration{}, ordinary.time - time_of_all(ordinary.weights));
  finding.excess =
      std::accumulate(finding.by_step.begin(), finding.by_step.end(), -per_episode(usual, ordinary));
  return finding;
}

// The stackless waits of ordinary episodes may be this same wait, so they count against its excess.
Duration stackless_surplus(const Snapshot& snapshot, const Episode& episode, const TypicalPath& ordinary) {
  const auto is_stackless = [&](const StackWeight& weight) {
    return weight.activity == Activity::Waiting && lacks_stack(snapshot, weight);
  };
  Duration surplus = per_episode(time_where(ordinary.weights, is_stackless), ordinary);
  for (const PathStep& step : episode.path) surplus -= time_where(step.weights, is_stackless);
  return std::max(Duration{}, surplus);
}

// A thread that is often preempted gets too few samples. Its running time is known from its switches, so if
// it has enough samples, they are scaled up to that time.
Episode with_samples_fitted(const Episode& episode) {
  std::map<ThreadId, std::pair<Duration, Tally>> threads;  // the time that each ran, and its samples
  for (const PathStep& step : episode.path) {
    auto& [ran, sampled] = threads[step.thread];
    ran += step.length();
    for (const StackWeight& weight : step.weights) {
      if (weight.tally.samples == 0) ran -= weight.tally.time();
      if (weight.tally.samples > 0 && weight.thread == step.thread) sampled += weight.tally;
    }
  }
  Episode fitted{.thread = episode.thread, .begin = episode.begin, .end = episode.end, .path = episode.path};
  for (PathStep& step : fitted.path) {
    const auto& [ran, sampled] = threads[step.thread];
    if (sampled.samples < kFewestSamplesToFit || sampled.time() < ran / 4 || sampled.time() >= ran) continue;
    const double factor = to_seconds(ran) / to_seconds(sampled.time());
    for (StackWeight& weight : step.weights) {
      if (weight.tally.samples > 0)
        weight.tally.weight = std::chrono::round<Duration>(weight.tally.time() * factor).count();
    }
  }
  return fitted;
}

}  // namespace

std::vector<Finding> findings_in(const Snapshot& snapshot, const Episode& traced,
                                 const TypicalPath& ordinary) {
  const Episode episode = snapshot.sampling.includes_kernel_time ? with_samples_fitted(traced) : traced;
  const ExcessTree tree(snapshot, episode, ordinary);
  std::vector<Finding> findings;
  for (const Excess& excess : tree.find(Activity::Running))
    findings.push_back(located(excess, tree, episode));
  for (Excess& excess : tree.find(Activity::Waiting)) {
    if (!excess.function) {
      excess.time = std::min(excess.time, tree.net_excess(Activity::Waiting));
    } else if (excess.is_ordinary_place) {
      excess.time -= stackless_surplus(snapshot, episode, ordinary);
    }
    findings.push_back(located(excess, tree, episode));
  }
  findings.push_back(unlocated(Finding::Kind::Runnable, Activity::Runnable, episode, ordinary));
  findings.push_back(unlocated(Finding::Kind::Unsampled, Activity::Running, episode, ordinary));
  findings.push_back(unlocated(Finding::Kind::Unseen, Activity::Unknown, episode, ordinary));
  std::erase_if(findings, [](const Finding& finding) { return finding.excess <= Duration{}; });
  std::ranges::sort(findings, std::greater{},
                    [](const Finding& finding) { return std::pair(finding.excess, finding.kind); });
  return findings;
}

}  // namespace rsvp
