#include "analysis/paths/run_path.h"

#include <algorithm>
#include <map>

namespace rsvp {

void RunStep::add_piece(Activity activity, Timestamp from, Timestamp to) {
  if (to <= from) return;
  times.at(static_cast<std::size_t>(activity)) += to - from;
  begin = std::min(begin, from);
  end = std::max(end, to);
}

void RunStep::add_stack(RankedStack stack) {
  if (stacks.size() == kMostStacks) {
    if (stack.rank >= stacks.back().rank) return;
    stacks.pop_back();
  }
  stacks.insert(std::ranges::upper_bound(stacks, stack.rank, {}, &RankedStack::rank), stack);
}

void RunStep::add(const RunStep& other) {
  inferred_links += other.inferred_links;
  begin = std::min(begin, other.begin);
  end = std::max(end, other.end);
  for (std::size_t i = 0; i < times.size(); ++i) times.at(i) += other.times.at(i);
  if (other.longest_wait.length > longest_wait.length) longest_wait = other.longest_wait;
  sampled += other.sampled;
  for (const RankedStack& stack : other.stacks) add_stack(stack);
}

void RunStep::move_stacks(const StackMove& move) {
  longest_wait.stack = move(longest_wait.stack);
  for (RankedStack& ranked : stacks) ranked.stack = move(ranked.stack);
}

std::string program_name(const Snapshot& snapshot, ThreadId thread) {
  const ProcessRecord* process = snapshot.find_process_of(thread);
  return process != nullptr ? process->name : "[ended process]";
}

std::vector<ProgramTime> time_by_program(const Snapshot& snapshot, const RunPath& path) {
  std::map<std::string, ProgramTime> by_name;
  for (const ProgramTime& program : path.rest) by_name[program.name] = program;
  for (const RunStep& step : path.steps) {
    const std::string name = program_name(snapshot, step.thread);
    ProgramTime& program = by_name.try_emplace(name, ProgramTime{name}).first->second;
    ++program.processes;
    program.sum.add(step);
  }
  std::vector<ProgramTime> programs;
  programs.reserve(by_name.size());
  for (auto& [name, program] : by_name) programs.push_back(std::move(program));
  std::ranges::stable_sort(programs, std::greater{},
                           [](const ProgramTime& program) { return program.sum.length(); });
  return programs;
}

RunStep total_of(const RunPath& path) {
  RunStep total;
  for (const RunStep& step : path.steps) total.add(step);
  for (const ProgramTime& program : path.rest) total.add(program.sum);
  return total;
}

std::vector<const RunStep*> longest_steps(const RunPath& path, std::size_t count) {
  std::vector<const RunStep*> steps;
  steps.reserve(path.steps.size());
  for (const RunStep& step : path.steps) steps.push_back(&step);
  std::ranges::stable_sort(steps, std::greater{}, &RunStep::length);
  steps.resize(std::min(count, steps.size()));
  while (!steps.empty() && steps.back()->length() < steps.front()->length() / 100) steps.pop_back();
  std::ranges::sort(steps);
  return steps;
}

StepPlace place_of(const Snapshot& snapshot, const RunStep& step) {
  PathStep running{.state = Activity::Running, .end = Timestamp(step.time(Activity::Running))};
  for (const RunStep::RankedStack& ranked : step.stacks)
    running.weights.push_back({.stack = ranked.stack, .tally = {1, step.sampled / std::ssize(step.stacks)}});
  return place_of(snapshot, running);
}

void add_threads_of(const RunStep& step, std::unordered_set<ThreadId>& threads) {
  for (const ThreadId thread : {step.thread, step.longest_wait.ended_by.thread}) {
    if (thread) threads.insert(thread);
  }
}

void add_threads_of(const RunPath& path, std::unordered_set<ThreadId>& threads) {
  for (const RunStep& step : path.steps) add_threads_of(step, threads);
  for (const ProgramTime& program : path.rest) add_threads_of(program.sum, threads);
}

void add_stacks_of(const RunPath& path, const Snapshot& snapshot, std::vector<StackId>& stacks) {
  const auto add = [&](const RunStep& step) {
    stacks.insert(stacks.end(), {place_of(snapshot, step).stack, step.longest_wait.stack});
  };
  std::ranges::for_each(path.steps, add);
  for (const ProgramTime& program : time_by_program(snapshot, path)) add(program.sum);
}

std::shared_ptr<const RunPath> with_moved_stacks(const RunPath& path, const StackMove& move) {
  auto moved = std::make_shared<RunPath>(path);
  for (RunStep& step : moved->steps) step.move_stacks(move);
  for (ProgramTime& program : moved->rest) program.sum.move_stacks(move);
  return moved;
}

}  // namespace rsvp
