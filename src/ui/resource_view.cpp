#include "ui/resource_view.h"

#include <algorithm>

#include "analysis/threads.h"

namespace rsvp::ui {
namespace {

ThreadsView threads_after_exit(const Snapshot& snapshot) {
  std::vector<const Thread*> threads;
  for (const Thread& thread : snapshot.threads) threads.push_back(&thread);
  std::ranges::stable_sort(threads, std::greater{}, &Thread::cpu_time);
  threads.resize(std::min(threads.size(), kThreadSlots));

  ThreadsView view;
  for (const Thread* thread : threads) {
    view.slots.push_back(
        {.id = thread->id, .name = thread->name, .state = ThreadState::Ended, .cpu_time = thread->cpu_time});
  }
  return view;
}

}  // namespace

ResourceView make_resource_view(const Snapshot& snapshot) {
  ResourceView view{.recent = recent_rates(snapshot, std::chrono::seconds(1)),
                    .series = rate_series(snapshot, kGraphSpan)};
  if (!snapshot.readings.empty()) view.totals = snapshot.readings.back().resources;
  return view;
}

ThreadsView make_threads_view(const Snapshot& snapshot) {
  if (snapshot.exit) return threads_after_exit(snapshot);
  const ThreadOverview overview = thread_overview(snapshot, kThreadSlots);
  ThreadsView view{.alive = overview.alive, .running = overview.running};
  for (const Thread& thread : overview.busiest) {
    ThreadSlot& slot = view.slots.emplace_back(
        ThreadSlot{thread.id, thread.name, thread.state, thread.load, thread.cpu_time});
    const ThreadPlace place = place_of(snapshot, thread);
    if (place.function) slot.function = snapshot[place.function];
    if (place.caller) slot.caller = snapshot[place.caller].name;
  }
  return view;
}

void update_loads(ThreadsView& threads, const Snapshot& snapshot) {
  for (ThreadSlot& slot : threads.slots) {
    const std::optional<std::size_t> index = snapshot.index_of(slot.id);
    slot.load = index && slot.state != ThreadState::Ended ? snapshot.threads[*index].load : 0;
  }
}

}  // namespace rsvp::ui
