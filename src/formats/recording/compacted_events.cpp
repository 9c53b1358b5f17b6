#include "formats/recording/compacted_events.h"

#include <algorithm>

#include "formats/recording/layout.h"

namespace rsvp::wire {
namespace {

// The limit on open scenes and warnings together.
constexpr std::size_t kMostNamedEvents = 256;

template <class What>
auto compaction_key(const What& what) {
  ThreadId thread;
  ProcessId process;
  std::vector<std::string> name;
  for_each_field(what, [&]<class Field>(const Field& field) {
    if constexpr (std::same_as<Field, ThreadId>) thread = field;
    if constexpr (std::same_as<Field, ProcessId> && !std::same_as<What, ThreadFound>) process = field;
  });
  if constexpr (std::same_as<What, ProcessFound>) process = what.id;
  if constexpr (std::same_as<What, ThreadsSwitched>) thread = what.switches.front().thread;
  if constexpr (std::same_as<What, SceneBegan> || std::same_as<What, FunctionWatched>) name = {what.name};
  if constexpr (std::same_as<What, Warning>) (name = what.arguments).push_back(what.code);
  static const std::size_t kind = EventKinds::Variant(What{}).index();
  return std::tuple(thread, kind, process, std::move(name));
}

}  // namespace

template <class What>
const Event* CompactedEvents::find(const What& what) const {
  const auto found = kept_.find(compaction_key(what));
  return found == kept_.end() ? nullptr : &found->second.event;
}

template <class What>
void CompactedEvents::keep(Timestamp time, const What& what) {
  Key key = compaction_key(what);
  const ThreadId thread = std::get<ThreadId>(key);
  if (std::same_as<What, ThreadFound>) highest_thread_ = thread;
  if (thread && !std::same_as<What, ThreadFound> && (!find(ThreadFound{thread}) || find(ThreadEnded{thread})))
    return;
  if (const ProcessId process = std::get<ProcessId>(key);
      process && !std::same_as<What, ProcessFound> && !knows(process))
    return;
  if (!std::same_as<What, FunctionWatched> && !std::get<3>(key).empty() && !kept_.contains(key)) {
    if (named_ == kMostNamedEvents) return;
    ++named_;
  }
  kept_.try_emplace(std::move(key), Kept{next_order_++}).first->second.event = {time, what};
}

bool CompactedEvents::knows(ProcessId process) const {
  return process == kRootProcess || find(ProcessFound{.id = process}) != nullptr;
}

// An exec changes only the program.
void CompactedEvents::compact_process(Timestamp time, ProcessFound found) {
  if (const Event* earlier = find(found)) {
    found.parent = std::get<ProcessFound>(earlier->what).parent;
    found.created_during_run = std::get<ProcessFound>(earlier->what).created_during_run;
    kept_.erase(compaction_key(CommandLineRead{found.id}));
  } else if (found.id != kRootProcess && found.id <= highest_process_) {
    return;
  }
  highest_process_ = std::max(highest_process_, found.id);
  keep(time, found);
}

template <class What>
void CompactedEvents::compact(Timestamp time, const What& what) {
  if constexpr (std::same_as<What, ProcessFound>) {
    compact_process(time, what);
  } else if constexpr (std::same_as<What, ResourcesRead>) {
    // An idle process is not read again, and what it uses from here on is counted from this reading.
    if (highest_process_ != kRootProcess) keep(time, what);
  } else if constexpr (std::same_as<What, BlockAllocated>) {
    if (what.is_followed) (held_blocks_[what.id] = what).is_new = false;
  } else if constexpr (std::same_as<What, BlockFreed>) {
    held_blocks_.erase(what.id);
  } else if constexpr (std::same_as<What, SceneEnded>) {
    named_ -= kept_.erase(compaction_key(SceneBegan{what.name}));
  } else if constexpr (std::same_as<What, WarningWithdrawn>) {
    named_ -= kept_.erase(compaction_key(what.warning));
  } else if constexpr (std::same_as<What, ThreadRead>) {
    keep(time, ThreadRead{what.id, what.state});  // its CPU time was used before the recording starts
  } else if constexpr (std::same_as<What, ThreadsSwitched>) {
    for (const Switch& change : what.switches) {
      kept_.erase(compaction_key(WaitSeen{change.thread}));
      keep(change.time, ThreadsSwitched{{{{}, change.thread, change.to}}});
    }
  } else if constexpr (std::same_as<What, WaitSeen>) {
    const Event* switched = find(ThreadsSwitched{{{{}, what.thread}}});
    WaitSeen wait = what;
    if (wait.gil_holder != wait.thread) wait.gil_holder = {};  // it may be forgotten, or be introduced later
    if (switched != nullptr && time >= switched->time && (!what.stack.empty() || !find(what)))
      keep(time, wait);
  } else if constexpr (EventKinds::has<What>(Lifetime::State)) {
    keep(time, what);
  }
}

void CompactedEvents::add(const Event& event) {
  time_ = std::max(time_, event.time);
  std::visit([&](const auto& what) { compact(event.time, what); }, event.what);
}

// The root stays, and so does the highest id, since a reader accepts only ids up to it.
void CompactedEvents::forget_ended_processes() {
  std::vector<ProcessId> ended;
  for (const auto& [key, kept] : kept_) {
    const auto* exit = std::get_if<ProcessExited>(&kept.event.what);
    if (exit != nullptr && exit->process != kRootProcess && exit->process != highest_process_)
      ended.push_back(exit->process);
  }
  std::erase_if(kept_, [&](const auto& kept) {
    return std::ranges::binary_search(ended, std::get<ProcessId>(kept.first));
  });
}

void CompactedEvents::forget_ended() {
  forget_ended_processes();
  for (auto first = kept_.begin(); first != kept_.end();) {
    const ThreadId thread = std::get<ThreadId>(first->first);
    const auto end = std::find_if(first, kept_.end(),
                                  [&](const auto& kept) { return std::get<ThreadId>(kept.first) != thread; });
    const Event* found = thread ? find(ThreadFound{thread}) : nullptr;
    const bool has_ended = find(ThreadEnded{thread}) != nullptr ||
                           (found != nullptr && !knows(std::get<ThreadFound>(found->what).process));
    // The highest id stays, since a reader accepts only thread ids up to it.
    first = thread != highest_thread_ && has_ended ? kept_.erase(first, end) : end;
  }
}

Events CompactedEvents::events() const {
  std::map<std::uint64_t, const Event*> in_order;
  for (const auto& [key, kept] : kept_) in_order[kept.order] = &kept.event;
  Events events;
  for (const auto& [order, event] : in_order) {
    events.push_back({time_, event->what});
    if (auto* switched = std::get_if<ThreadsSwitched>(&events.back().what))
      switched->switches.front().time = time_;
    if (auto* read = std::get_if<OriginRead>(&events.back().what))
      read->origin.since_1970 += time_ - event->time;
    // One that has been read, as the root always has, no longer counts from its fork.
    if (auto* found = std::get_if<ProcessFound>(&events.back().what);
        found != nullptr &&
        (found->id == kRootProcess || find(ResourcesRead{.process = found->id}) != nullptr))
      found->created_during_run = false;
  }
  for (const auto& [id, block] : held_blocks_) events.push_back({time_, block});
  // Forgotten processes leave gaps. Without them a thread could name an id that is not yet reached, and the
  // run could seem to end before a living process is found. The waits for locks name any threads.
  std::ranges::stable_sort(events, {}, [](const Event& event) {
    return std::tuple(!std::holds_alternative<ProcessFound>(event.what),
                      std::holds_alternative<ProcessExited>(event.what),
                      std::holds_alternative<LockWaitsRead>(event.what));
  });
  return events;
}

}  // namespace rsvp::wire
