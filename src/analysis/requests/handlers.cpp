#include "analysis/requests/handlers.h"

#include <algorithm>
#include <map>

#include "analysis/paths/thread_process.h"
#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

// A wait for a reply or a lock is not on the path, which goes to the other side, but it shows the handler
// too.
std::map<StackId, Duration> own_times(const Snapshot& state, const Episode& request, const PathQuestion& span,
                                      StackId idle_in) {
  const ProcessId process = process_id_of(state, span.thread);
  std::map<StackId, Duration> times;
  const auto add = [&](StackId stack, Activity activity, Duration time) {
    const bool may_be_the_loop =
        idle_in ? stack == idle_in : has_function_that(&FunctionClass::polls_events, state, stack, 1);
    if (activity == Activity::Waiting && may_be_the_loop) return;
    if (stack && stack != kNoStack && activity != Activity::Runnable) times[stack] += time;
  };
  Duration elsewhere{};
  for (const PathStep& step : request.path) {
    if (step.end <= span.read_at) continue;
    if (process_id_of(state, step.thread) != process) {
      elsewhere += step.length();
      continue;
    }
    add(step.woken_in, Activity::Waiting, std::exchange(elsewhere, {}));
    if (step.role != PathStep::Role::Own) continue;
    for (const StackWeight& weight : step.weights) add(weight.stack, weight.activity, weight.tally.time());
  }
  return times;
}

// The main stacks of all requests, as a tree of functions:
//
//   call             a dispatcher: each request spends its time in just one of its callees
//     getCommand     only brief requests pass here
//     keysCommand    a handler: its requests spread over several callees, so their main stacks end here
//     sortCommand    a handler too: it is the outermost function that only its requests pass
//       qsort
class HandlerTree {
 public:
  HandlerTree(const Snapshot& snapshot, const TransactionKind& kind) : snapshot_(snapshot) {
    for (const auto& [main, lengths] : kind.statistics->by_main_stack) {
      std::vector<FunctionId> functions = functions_of(snapshot, main.stack);
      // What is inlined at its end holds only a part of the time.
      functions.resize(functions.size() + 1 - snapshot.frames_of(main.stack).size());
      while (!functions.empty() && !is_own(functions.back())) functions.pop_back();
      const std::size_t end = descend(functions, [&](Node& node) {
        node.lengths.add(*lengths);
        if (main.is_inferred) node.inferred += lengths->count();
      });
      nodes_[end].ending_here += lengths->count();
    }
    for (const StackWeight& weight : kind.ordinary->weights) {
      if (weight.activity == Activity::Runnable) continue;
      descend(functions_of(snapshot, weight.stack),
              [&](Node& node) { node.ordinary += weight.tally.time(); });
    }
  }

  std::vector<Handler> handlers() const {
    std::map<FunctionId, Handler> found;
    std::vector<std::size_t> left{0};
    while (!left.empty()) {
      const std::size_t index = left.back();
      left.pop_back();
      const Node& node = nodes_[index];
      if (is_handler(node)) {
        const FunctionId function = nodes_[outermost_of(index)].function;
        Handler& handler = found.try_emplace(function, Handler{function}).first->second;
        handler.lengths.add(node.lengths);
        handler.inferred += node.inferred;
        continue;
      }
      for (const auto& [function, child] : node.children) {
        if (nodes_[child].lengths.count() > 0) left.push_back(child);
      }
    }
    std::vector<Handler> handlers;
    handlers.reserve(found.size());
    for (auto& [function, handler] : found) handlers.push_back(std::move(handler));
    std::ranges::stable_sort(handlers, std::greater{}, &Handler::time);
    return handlers;
  }

 private:
  struct Node {
    FunctionId function;
    std::size_t parent = 0;
    std::map<FunctionId, std::size_t> children;
    LengthHistogram lengths;  // of those that pass it
    std::uint64_t inferred = 0;
    std::uint64_t ending_here = 0;
    Duration ordinary{};
  };

  bool is_own(FunctionId function) const {
    return function >= kFirstFunction && snapshot_.class_of(function).role != FunctionRole::Runtime;
  }

  template <class Visit>
  std::size_t descend(const std::vector<FunctionId>& functions, Visit visit) {
    std::size_t index = 0;
    for (const FunctionId function : functions) {
      const auto [child, is_new] = nodes_[index].children.try_emplace(function, nodes_.size());
      const std::size_t next = child->second;
      if (is_new) nodes_.push_back({function, index});
      visit(nodes_[index = next]);
    }
    return index;
  }

  // Some requests of any dispatcher lose their time to chance, in several places.
  bool is_handler(const Node& node) const {
    return node.function && node.ending_here > 0 && node.ending_here * 3 >= node.lengths.count();
  }

  // Brief requests are seldom sampled, so where they part from these far above, the true fork may be
  // anywhere.
  std::size_t outermost_of(std::size_t index) const {
    std::size_t named = index;
    for (std::size_t at = index; at != 0; at = nodes_[at].parent) {
      const Node& node = nodes_[at];
      const Node& parent = nodes_[node.parent];
      const FunctionRole role = snapshot_.class_of(node.function).role;
      if (role == FunctionRole::Named ||
          (role == FunctionRole::Unnamed && snapshot_[nodes_[named].function].unnamed))
        named = at;
      if (node.parent != 0 && parent.lengths.count() > node.lengths.count()) return named;
      if (parent.ordinary > node.ordinary) return at == nodes_[index].parent ? named : index;
    }
    return index;
  }

  const Snapshot& snapshot_;
  std::vector<Node> nodes_{1};
};

}  // namespace

// It goes by rows and not by functions, since a rare handler's code has no names yet. The rows below the last
// shared one are places in the function that it calls.
MainStack main_stack_of(const Snapshot& state, const Episode& request, const PathQuestion& span,
                        StackId idle_in) {
  const std::map<StackId, Duration> times = own_times(state, request, span, idle_in);
  Duration whole{};
  std::map<StackId, Duration> through;
  for (const auto& [stack, time] : times) {
    whole += time;
    for (StackId row = stack; row; row = state[row].parent) through[row] += time;
  }
  if (whole < 2 * state.sampling.period) return {};
  // A row's id is above its parent's.
  StackId shared;
  for (const auto& [row, time] : through) {
    if (time >= whole * 3 / 4) shared = row;
  }
  std::pair<Duration, StackId> heaviest{{}, shared};
  for (const auto& [row, time] : through) {
    if (shared && state[row].parent == shared) heaviest = std::max(heaviest, {time, row});
  }
  Duration inferred{};
  for (const PathStep& step : request.path) {
    if (step.role == PathStep::Role::Own && step.role_is_inferred) inferred += step.length();
  }
  return {heaviest.second, inferred > whole / 2};
}

std::vector<Handler> handlers_of(const Snapshot& snapshot, const TransactionKind& kind) {
  return kind.statistics && !kind.statistics->by_main_stack.empty() ? HandlerTree(snapshot, kind).handlers()
                                                                    : std::vector<Handler>();
}

}  // namespace rsvp
