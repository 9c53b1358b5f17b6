#include "analysis/waits/gil_hold.h"

#include "analysis/waits/wait_purpose.h"

namespace rsvp {

GilHold gil_hold_before(const Snapshot& state, const Timelines& timelines, ThreadId waiter, std::size_t index,
                        Timestamp until) {
  const Timeline& own = timelines.of(waiter);
  GilHold hold{own.awaited_in(index).gil_holder, own.entries[index].time};
  ThreadId released_at_end_by;
  for (const auto& [thread, timeline] : timelines.active_since(hold.since)) {
    const auto last = timeline->index_before(until + Duration(1));
    if (!last || state.find_process_of(thread) != state.find_process_of(waiter)) continue;
    for (std::size_t i = *last; i > 0 && timeline->entries[i].time > hold.since; --i) {
      const Timeline::Entry& woken = timeline->entries[i];
      if (woken.waker.kind != Waker::Kind::Thread ||
          !waits_for_gil(state, timeline->entries[i - 1].own_or_lent_stack()))
        continue;
      if (woken.time == until) {
        released_at_end_by = woken.waker.thread;
      } else {
        hold = {thread, woken.time};
      }
    }
  }
  if (released_at_end_by) hold.holder = released_at_end_by;
  return hold;
}

}  // namespace rsvp
