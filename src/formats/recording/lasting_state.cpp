#include "formats/recording/lasting_state.h"

#include <algorithm>

namespace rsvp::wire {
namespace {

constexpr std::size_t kMostLastingWarnings = 100;
constexpr std::size_t kMostLastingScenes = 64;

template <class T, class... Kinds>
constexpr bool kIsOneOf = (std::same_as<T, Kinds> || ...);

}  // namespace

template <class T>
void LastingState::apply(Timestamp time, const T& event, KnownThread& thread) {
  if constexpr (std::same_as<T, ThreadRenamed>) {
    thread.found.name = event.name;
  } else if constexpr (std::same_as<T, ThreadRead>) {
    if (thread.state != ThreadState::Ended) thread.state = event.state;
  } else if constexpr (std::same_as<T, ThreadSeenBlocked>) {
    thread.blocked_in = event.stack;
  } else if constexpr (std::same_as<T, ThreadEnded>) {
    thread = {thread.found, ThreadState::Ended};
  } else if constexpr (std::same_as<T, Switch>) {
    thread.activity = event.to;
    thread.switched_at = event.time;
    thread.wait.reset();
  } else if (time >= thread.switched_at && (!thread.wait || !event.stack.empty())) {
    thread.wait = event;
  }
}

template <class T>
void LastingState::apply(Timestamp time, const T& event) {
  const auto apply_to = [&](ThreadId id, const auto& change) {
    if (const auto found = threads_.find(id); found != threads_.end()) apply(time, change, found->second);
  };
  if constexpr (std::same_as<T, TargetFound>) {
    target_ = event;
  } else if constexpr (kIsOneOf<T, SamplingChanged, WaitTracingChanged, FrameSourceChanged, TargetPaused>) {
    const decltype(Event::what) what = event;
    latest_[what.index()] = what;
  } else if constexpr (std::same_as<T, ThreadFound>) {
    threads_[event.id] = {event};
  } else if constexpr (kIsOneOf<T, ThreadRenamed, ThreadRead, ThreadSeenBlocked, ThreadEnded>) {
    apply_to(event.id, event);
  } else if constexpr (std::same_as<T, WaitSeen>) {
    apply_to(event.thread, event);
  } else if constexpr (std::same_as<T, ThreadsSwitched>) {
    for (const Switch& change : event.switches) apply_to(change.thread, change);
  } else if constexpr (std::same_as<T, SceneBegan>) {
    if (open_scenes_.size() < kMostLastingScenes && std::ranges::count(open_scenes_, event.name) == 0)
      open_scenes_.push_back(event.name);
  } else if constexpr (std::same_as<T, SceneEnded>) {
    std::erase(open_scenes_, event.name);
  } else if constexpr (std::same_as<T, Warning>) {
    if (warnings_.size() < kMostLastingWarnings && std::ranges::count(warnings_, event) == 0)
      warnings_.push_back(event);
  }
}

void LastingState::add(const Event& event) {
  time_ = std::max(time_, event.time);
  std::visit([&](const auto& what) { apply(event.time, what); }, event.what);
}

void LastingState::forget_ended_threads() {
  if (threads_.empty()) return;
  // The highest id tells a reader which ones have been introduced.
  const ThreadId highest = threads_.rbegin()->first;
  std::erase_if(threads_, [highest](const auto& entry) {
    return entry.second.state == ThreadState::Ended && entry.first != highest;
  });
}

Events LastingState::events() const {
  Events events;
  const auto add = [&](decltype(Event::what) what) { events.push_back({time_, std::move(what)}); };
  for (const auto& [kind, what] : latest_) add(what);
  for (const Warning& warning : warnings_) add(warning);
  for (const std::string& name : open_scenes_) add(SceneBegan{name});
  for (const auto& [id, thread] : threads_) {
    add(thread.found);
    if (thread.state == ThreadState::Ended) {
      add(ThreadEnded{id});
      continue;
    }
    add(ThreadRead{id, thread.state});
    if (!thread.blocked_in.empty()) add(ThreadSeenBlocked{id, thread.blocked_in});
    if (thread.activity != Activity::Unknown) add(ThreadsSwitched{{{time_, id, thread.activity}}});
    if (thread.wait) add(*thread.wait);
  }
  return events;
}

}  // namespace rsvp::wire
