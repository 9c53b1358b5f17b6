#include <fmt/core.h>

#include <algorithm>

#include "analysis/segments/segment_reader.h"
#include "formats/trace/trace_writer.h"

namespace rsvp {
namespace {

// Of a slice in the file, besides its name.
constexpr std::size_t kBytesPerSlice = 110;

// A sample stands for the time just before it. That reaches back to the sample before, give or take the
// clock's jitter, but not into a time when the thread is known to have been off its CPU.
Timestamp begin_of_sample(const StoredSample& sample, std::optional<Timestamp> previous,
                          const Timeline& timeline) {
  const Duration weight = sample.weight;
  Timestamp begin = sample.time - weight;
  if (previous && sample.time - *previous <= kSamplesInAGap * weight) begin = *previous;
  const auto index = timeline.index_before(sample.time);
  if (index && timeline.entries[*index].sched_state.activity == Activity::Running)
    begin = std::max(begin, timeline.entries[*index].time);
  return begin;
}

}  // namespace

SampledSlices::SampledSlices(const Snapshot& snapshot, const Query& query, std::size_t stack_bytes)
    : names_(snapshot.functions.size()) {
  const auto& samples = snapshot.cpu.recent;
  if (snapshot.cpu.total.samples > samples.size())
    whole_since_ = samples.empty() ? snapshot.now : samples.front().time;

  Profile profile = make_profile(snapshot, {.newest = samples.size(),
                                            .merged_names = query.merged_names,
                                            .with_kernel_frames = query.with_kernel_frames});
  tree_ = std::move(profile.tree);
  depths_.reserve(tree_.nodes.size());
  for (const CallNode& node : tree_.nodes)
    depths_.push_back(node.parent ? depths_[node.parent.value] + 1 : 0);
  for (const FunctionTally& row : profile.functions)
    names_[row.function.value] = trace_text(snapshot[row.function].name);
  std::vector<NodeId> node_of(snapshot.stacks.size());
  for (const StackTally& counted : profile.stacks) node_of[counted.stack.value] = counted.node;
  const std::vector<NodeId> shown = shorten_deep_stacks();

  const Timelines timelines(snapshot.detail->timelines);
  for (const StoredSample& sample : samples) {
    const auto index = snapshot.index_of(sample.thread);
    if (!index || !includes(snapshot, query, snapshot.threads[*index])) continue;
    std::vector<Run>& runs = runs_[sample.thread];
    const auto previous = runs.empty() ? std::nullopt : std::optional(runs.back().end);
    const Timestamp begin = begin_of_sample(sample, previous, timelines.of(sample.thread));
    const StackId stack = query.with_kernel_frames && sample.in_kernel ? sample.in_kernel : sample.stack;
    const NodeId node = node_of[stack.value];
    has_shortened_stacks_ |= shown[node.value] != node;
    runs.push_back({begin, std::max(sample.time, begin + TraceTime(1)), shown[node.value]});
  }
  keep_what_fits(stack_bytes);
}

// Such a stack keeps its outer calls and its innermost one, with one slice in place of those between.
std::vector<NodeId> SampledSlices::shorten_deep_stacks() {
  const auto left_out = FunctionId::at(names_.size());
  names_.push_back(trace_text("[calls left out]"));
  std::map<std::pair<NodeId, FunctionId>, NodeId> added;
  const auto child_of = [&](NodeId parent, FunctionId function) {
    const auto [entry, is_new] = added.try_emplace({parent, function}, NodeId::at(tree_.nodes.size()));
    if (is_new) {
      tree_.nodes.push_back({function, parent});
      depths_.push_back(depths_[parent.value] + 1);
    }
    return entry->second;
  };

  std::vector<NodeId> shown(tree_.nodes.size());
  for (std::size_t i = 0; i < shown.size(); ++i) {
    shown[i] = NodeId::at(i);
    if (depths_[i] <= kMaxDepth) continue;
    // The parent is shown at the greatest depth, by now.
    const NodeId parent = shown[tree_.nodes[i].parent.value];
    const NodeId last_kept = tree_[tree_[parent].parent].parent;
    const NodeId gap = child_of(last_kept, left_out);
    shown[i] = child_of(gap, tree_.nodes[i].function);
  }
  return shown;
}

NodeId SampledSlices::shared_call(const Run& earlier, const Run& later) const {
  if (earlier.end != later.begin) return CallTree::kRoot;
  NodeId one = earlier.node;
  NodeId other = later.node;
  while (one != other) {
    NodeId& deeper = depths_[one.value] >= depths_[other.value] ? one : other;
    deeper = tree_[deeper].parent;
  }
  return one;
}

// Going back in time, each sample adds the calls that it does not share with the next one of its thread.
void SampledSlices::keep_what_fits(std::size_t bytes) {
  std::vector<std::pair<const Run*, const Run*>> with_next;
  for (const auto& [thread, runs] : runs_) {
    for (std::size_t i = 0; i < runs.size(); ++i)
      with_next.emplace_back(&runs[i], i + 1 < runs.size() ? &runs[i + 1] : nullptr);
  }
  std::ranges::sort(with_next, std::greater(), [](const auto& pair) { return pair.first->end; });
  std::size_t used = 0;
  for (const auto& [run, next] : with_next) {
    const NodeId shared = next != nullptr ? shared_call(*run, *next) : CallTree::kRoot;
    for (NodeId node = run->node; node != shared; node = tree_[node].parent)
      used += kBytesPerSlice + names_[tree_[node].function.value].size();
    if (used <= bytes) continue;
    const Timestamp since = run->end;
    whole_since_ = since;
    for (auto& [thread, runs] : runs_)
      std::erase_if(runs, [since](const Run& old) { return old.end <= since; });
    std::erase_if(runs_, [](const auto& entry) { return entry.second.empty(); });
    return;
  }
}

void SampledSlices::write(TraceWriter& writer, ThreadId thread, TrackId track) const {
  // A call's slice reaches from its first run up to the one before `end`.
  struct Call {
    NodeId node;
    std::size_t first = 0;
    std::size_t end = 0;
  };
  const std::vector<Run>& runs = runs_.at(thread);
  std::vector<Call> calls;
  std::vector<std::size_t> open;  // of those, by depth
  for (std::size_t i = 0; i <= runs.size(); ++i) {
    const bool has_neighbours = i > 0 && i < runs.size();
    const NodeId shared = has_neighbours ? shared_call(runs[i - 1], runs[i]) : CallTree::kRoot;
    for (; open.size() > depths_[shared.value]; open.pop_back()) calls[open.back()].end = i;
    if (i == runs.size()) break;
    const std::size_t old = calls.size();
    for (NodeId node = runs[i].node; node != shared; node = tree_[node].parent) calls.push_back({node, i});
    std::reverse(calls.begin() + static_cast<std::ptrdiff_t>(old), calls.end());
    for (std::size_t call = old; call < calls.size(); ++call) open.push_back(call);
  }
  for (const Call& call : calls) {
    writer.slice(track, "sampled", names_[tree_[call.node].function.value], writer.at(runs[call.first].begin),
                 writer.at(runs[call.end - 1].end), fmt::format(R"("samples":{})", call.end - call.first));
  }
}

}  // namespace rsvp
