#pragma once

#include "capture/locks/lock_watcher.h"
#include "capture/waits/wait_kinds.h"

namespace rsvp {

// Sends the present state of each thread, and the whole stack of each that is blocked, whatever that costs.
void read_all_threads(ProcessContext& process, WaitKinds& kinds, WaitObjects& objects, LockWatcher& locks);

}  // namespace rsvp
