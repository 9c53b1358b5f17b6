#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/locks.h"
#include "platform/cpu.h"
#include "platform/process/process_set.h"

// The very lock or file that a blocked thread waits on. All of it is only read, and is unknown on macOS.
namespace rsvp {

struct LockCall {
  LockKind kind = LockKind::Mutex;
  Address address;  // of a mutex or a reader-writer lock
  bool has_timeout = false;
  bool is_shared = false;  // perhaps, between processes
};

// By its arguments alone, so other locks can pass for these until owner_of_lock() has looked at them.
std::optional<LockCall> lock_call_of(long number, const Registers& registers);

// For any kind but a file. It is the number that the owner has for itself in its own pid namespace, or none
// if the memory does not hold such a lock of glibc's.
Tid owner_of_lock(const Process& process, Tid waiter, long number, const Registers& registers);

// The processes of the set that have a lock on the file which is in the way. A child has its parent's open
// files, and so their locks. One that took a lock itself comes first.
std::vector<Pid> holders_of_file_lock(const ProcessSet& processes, const Process& process, Tid waiter,
                                      long number, const Registers& registers);

// For a wait for a child process: all the children, since any may be meant. Empty for another call, and if
// they are unknown.
std::vector<Pid> awaited_children(const Process& process, Tid waiter, long number);

// A wait for a file lock or a child takes no timeout, so programs end it with a signal from a timer. The
// kernel does not show whether alarm() has set one, and a handler for its signal has to do as the sign.
bool may_have_alarm(const Process& process);

// The file or socket that the call works on.
std::optional<int> descriptor_of_call(long number, const Registers& registers);
// Empty unless it is a file with a path.
std::string path_of_descriptor(const Process& process, Tid thread, int descriptor);

}  // namespace rsvp
