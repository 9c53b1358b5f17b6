#include "formats/trace/trace_log.h"

#include <algorithm>

#include "base/text.h"

namespace rsvp {
namespace {

// As in the figures of scenes.
constexpr std::size_t kMostOpenSceneRuns = 32;
constexpr std::size_t kSceneRunNameLength = 80;

std::string scene_run_name(const std::string& text) {
  return text.empty() ? "unnamed" : keep_start(printable(text), kSceneRunNameLength);
}

// Copies stacks from one table to another, each row once.
class StackCopier {
 public:
  explicit StackCopier(const StackRows& from) : from_(from), copies_(from.size()) {}

  StackId copy(StackId stack) {
    for (; stack && !copies_[stack.value]; stack = from_[stack.value].parent) uncopied_.push_back(stack);
    StackId copied = stack ? copies_[stack.value] : StackId{};
    for (; !uncopied_.empty(); uncopied_.pop_back()) {
      const std::uint32_t row = uncopied_.back().value;
      copied = copies_[row] = table.intern(copied, from_[row].location);
    }
    return copied;
  }

  StackTable table;

 private:
  const StackRows& from_;
  std::vector<StackId> copies_;
  std::vector<StackId> uncopied_;
};

}  // namespace

template <class Other>
void TraceLog::note(Timestamp time, const Other& event) {
  if constexpr (std::is_constructible_v<TransactionPairing::Mark, Other>)
    pairing_.add(pauses_.cut(time), event);
}

void TraceLog::add(const Event& event) {
  std::visit([&](const auto& what) { note(event.time, what); }, event.what);
  if (stacks_.rows().size() > shrink_at_rows_) shrink_stacks();
}

void TraceLog::add(const Events& events) {
  for (const Event& event : events) add(event);
}

void TraceLog::note(Timestamp time, const Sample& event) {
  const StackId stack = intern(event.stack, event.end);
  const StackId in_kernel =
      event.kernel_stack.empty() ? StackId{} : stacks_.intern(stack, event.kernel_stack);
  const StoredSample::Weight weight = std::clamp<Duration>(event.weight, {}, StoredSample::Weight::max());
  samples_.add({pauses_.cut(time), event.thread, stack, weight, in_kernel}, limits_.samples);
}

void TraceLog::note(Timestamp time, const ResourcesRead& event) {
  if (const auto resources = pauses_.cut(time, event.resources))
    readings_.add({pauses_.cut(time), *resources}, limits_.readings);
}

void TraceLog::note(Timestamp /*time*/, const ThreadsSwitched& event) {
  for (Switch change : event.switches) {
    change.time = pauses_.cut(change.time);
    timelines_.add(change);
  }
}

void TraceLog::note(Timestamp time, const WaitSeen& event) {
  timelines_.describe_wait(event.thread, pauses_.cut(time), event.kind,
                           event.stack.empty() ? StackId{} : intern(event.stack, event.end));
}

void TraceLog::note(Timestamp time, const ThreadEnded& event) {
  Timeline& timeline = timelines_.all()[event.id];
  timeline.settled = timeline.entries.size();
  const std::size_t before = timelines_.all().size();
  timelines_.end(event.id, pauses_.cut(time));
  if (timelines_.all().size() == before) return;
  dropped_threads_ += before - timelines_.all().size();
  std::erase_if(cut_threads_, [this](ThreadId thread) { return !timelines_.all().contains(thread); });
}

void TraceLog::note(Timestamp time, const SceneBegan& event) {
  scene_marks_.push_back({pauses_.cut(time), scene_run_name(event.name), true});
}

void TraceLog::note(Timestamp time, const SceneEnded& event) {
  scene_marks_.push_back({pauses_.cut(time), scene_run_name(event.name), false});
}

void TraceLog::note(Timestamp time, const CaughtUp& event) {
  const Timestamp until = pauses_.cut(time);
  pair_scenes(event.is_last ? Timestamp::max() : until);
  for (const FinishedTransaction& finished : pairing_.catch_up(until, event.is_last, kinds_, timelines_))
    transactions_.add(finished, limits_.spans);
  trim_timelines();
}

StackId TraceLog::intern(std::span<const LocationId> stack, StackEnd end) {
  return stacks_.intern(end == StackEnd::Entry ? StackId{} : stacks_.intern({}, kIncompleteLocation), stack);
}

void TraceLog::pair_scenes(Timestamp until) {
  std::ranges::stable_sort(scene_marks_, {}, &SceneMark::time);
  const auto due = std::ranges::upper_bound(scene_marks_, until, {}, &SceneMark::time);
  for (auto mark = scene_marks_.begin(); mark != due; ++mark) {
    const auto open = std::ranges::find(open_scenes_, mark->name, &SceneRun::name);
    if (mark->begins && open == open_scenes_.end() && open_scenes_.size() < kMostOpenSceneRuns) {
      open_scenes_.push_back({mark->name, mark->time});
    } else if (!mark->begins && open != open_scenes_.end()) {
      scenes_.add({mark->name, open->begin, std::max(open->begin, mark->time)}, limits_.spans);
      open_scenes_.erase(open);
    }
  }
  scene_marks_.erase(scene_marks_.begin(), due);
}

void TraceLog::trim_timelines() {
  std::vector<std::size_t> sizes;
  sizes.reserve(timelines_.all().size());
  // Only what is settled may be trimmed, and nothing here waits to be judged.
  for (auto& [thread, timeline] : timelines_.all())
    sizes.push_back(timeline.settled = timeline.entries.size());
  timelines_.trim();
  auto before = sizes.begin();
  for (const auto& [thread, timeline] : timelines_.all()) {
    const std::size_t dropped = *before++ - timeline.entries.size();
    dropped_switches_ += dropped;
    if (dropped > 0) cut_threads_.insert(thread);
  }
}

// The newest stacks stay, in half of the room.
void TraceLog::shrink_stacks() {
  StackCopier copier(stacks_.rows());
  const auto has_room = [&](std::size_t share) {
    return copier.table.rows().size() < limits_.stack_rows / share;
  };
  timelines_.move_stacks([&](StackId stack) {
    if (!stack || has_room(4)) return copier.copy(stack);
    has_dropped_wait_stacks_ = true;
    return StackId{};
  });
  std::size_t kept = 0;
  for (auto sample = samples_.items.rbegin(); sample != samples_.items.rend() && has_room(2); ++sample) {
    sample->stack = copier.copy(sample->stack);
    sample->in_kernel = copier.copy(sample->in_kernel);
    ++kept;
  }
  samples_.keep(kept);
  stacks_ = std::move(copier.table);
  shrink_at_rows_ = std::max(limits_.stack_rows, stacks_.rows().size() * 3 / 2);
}

}  // namespace rsvp
