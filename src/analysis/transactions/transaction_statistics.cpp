#include "analysis/transactions/transaction_statistics.h"

#include <algorithm>

#include "analysis/paths/thread_process.h"
#include "analysis/wording/path_wording.h"

namespace rsvp {
namespace {

using StepKey = TransactionStatistics::StepKey;

constexpr std::size_t kMostShapes = 64;
constexpr std::size_t kMostStepSums = 256;
constexpr std::size_t kMostMainStacks = 1024;
constexpr Duration kLeastOutlierExcess = std::chrono::milliseconds(1);
constexpr int kShortestShapeWait = 20;  // 1/20 of the transaction

// No name has a pid, so that paths through different processes of one program have one shape.
std::string name_in_shape(const Snapshot& state, ThreadId id, ThreadId own) {
  const Thread* thread = state.has_several_processes() ? find_thread(state, id) : nullptr;
  const Thread* owner = thread != nullptr ? find_thread(state, own) : nullptr;
  if (owner == nullptr || thread->process == owner->process) return pool_name(bare_thread_name(state, id));
  std::string process = state.process_of(*thread).name;
  if (process == state.process_of(*owner).name) process.insert(0, "another ");
  return state.is_main(*thread) ? process : pool_name(bare_thread_name(state, id)) + " in " + process;
}

struct KeyedStep {
  StepKey key;
  Duration time{};
  StackId stack;
  Duration stack_time{};
};

// Waiting for a CPU, queueing and brief waits come and go by chance, and would make each path a shape of its
// own.
bool shapes_the_path(const PathStep& step, const Episode& episode) {
  if (step.is_behind()) return false;
  return step.state == Activity::Running ||
         (step.state != Activity::Runnable && step.length() * kShortestShapeWait >= episode.length());
}

void add_keyed(std::vector<KeyedStep>& steps, const StepKey& key, const PathStep& step) {
  if (steps.empty() || steps.back().key != key) steps.push_back({key});
  KeyedStep& last = steps.back();
  last.time += step.length();
  if (step.stack && step.length() > last.stack_time) {
    last.stack = step.stack;
    last.stack_time = step.length();
  }
}

}  // namespace

std::string pool_name(std::string name) {
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name.back())) == 0) return name;
  const std::size_t last = name.find_last_not_of("0123456789 -_#/:.");
  return last == std::string::npos ? name : name.substr(0, last + 1);
}

void TransactionStatistics::add_length(Duration length) {
  lengths.add(length);
  longest = std::max(longest, length);
}

void TransactionStatistics::add_path(const Snapshot& state, const Episode& episode, double stands_for) {
  const double length = to_seconds(episode.length());
  ++traced;
  weight += stands_for;
  seconds += stands_for * length;
  seconds_squared += stands_for * length * length;
  const auto add_to = [&](StepSum& sum, const KeyedStep& step) {
    sum.seconds += stands_for * to_seconds(step.time);
    sum.seconds_by_length += stands_for * to_seconds(step.time) * length;
  };

  std::vector<KeyedStep> shape;
  std::map<StepKey, std::vector<KeyedStep>> incidental;
  for (const PathStep& step : episode.path) {
    const StepKey key{name_in_shape(state, step.thread, episode.thread), step.state, step.kind};
    add_keyed(shapes_the_path(step, episode) ? shape : incidental[key], key, step);
  }

  std::map<StepKey, unsigned> seen;
  const auto add_step = [&](const KeyedStep& step) {
    const std::pair key(step.key, seen[step.key]++);
    if (steps.size() >= kMostStepSums && !steps.contains(key)) return;
    StepSum& sum = steps[key];
    add_to(sum, step);
    // What makes a step vary shows best where it was longest.
    if (step.stack && step.time > sum.longest)
      sum = {sum.seconds, sum.seconds_by_length, step.time, step.stack};
  };
  std::ranges::for_each(shape, add_step);
  for (const auto& [key, summed] : incidental) add_step(summed.front());

  std::vector<StepKey> keys;
  keys.reserve(shape.size());
  for (const KeyedStep& step : shape) keys.push_back(step.key);
  if (keys.empty()) return;
  if (shapes.size() >= kMostShapes && !shapes.contains(keys))
    shapes.erase(std::ranges::min_element(shapes, {}, [](const auto& entry) { return entry.second.weight; }));
  ShapeSum& sum = shapes[keys];
  ++sum.count;
  sum.weight += stands_for;
  sum.lengths.add(episode.length());
  sum.steps.resize(shape.size());
  const bool is_typical = episode.length() <= sum.lengths.quantile(0.75);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    add_to(sum.steps[i], shape[i]);
    if (shape[i].stack && (is_typical || !sum.steps[i].stack)) sum.steps[i].stack = shape[i].stack;
  }
}

// Snapshots share the histograms, so one that changes is copied.
void TransactionStatistics::add_main_stack(MainStack stack, Duration length) {
  if (by_main_stack.size() >= kMostMainStacks && !by_main_stack.contains(stack)) return;
  std::shared_ptr<const LengthHistogram>& kept = by_main_stack[stack];
  auto changed = kept ? std::make_shared<LengthHistogram>(*kept) : std::make_shared<LengthHistogram>();
  changed->add(length);
  kept = std::move(changed);
}

void TransactionStatistics::move_stacks(const StackMove& move) {
  for (auto& [main, histogram] : std::exchange(by_main_stack, {}))
    by_main_stack[{move(main.stack), main.is_inferred}] = histogram;
  for (auto& [key, sum] : steps) sum.stack = move(sum.stack);
  for (auto& [keys, shape] : shapes) {
    for (StepSum& sum : shape.steps) sum.stack = move(sum.stack);
  }
}

Duration TransactionStatistics::fence() const {
  const Duration median = lengths.quantile(0.5);
  const Duration upper = lengths.quantile(0.75);
  return std::max({upper + 3 * (upper - lengths.quantile(0.25)), median * 3 / 2, median + kLeastOutlierExcess,
                   is_of_turns ? stall_fence(lengths) : Duration{}});
}

}  // namespace rsvp
