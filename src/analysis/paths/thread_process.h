#pragma once

#include "analysis/history/snapshot.h"

namespace rsvp {

// Null for a thread that has been forgotten.
inline const Thread* find_thread(const Snapshot& snapshot, ThreadId thread) {
  const auto index = snapshot.index_of(thread);
  return index ? &snapshot.threads[*index] : nullptr;
}

// None for a thread that has been forgotten.
inline ProcessId process_id_of(const Snapshot& snapshot, ThreadId thread) {
  const Thread* found = find_thread(snapshot, thread);
  return found != nullptr ? found->process : ProcessId{};
}

}  // namespace rsvp
