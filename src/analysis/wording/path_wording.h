#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/transactions/transactions.h"

// How waits and paths are put into words, the same in the window and in reports.
namespace rsvp {

std::string_view name_of(Activity activity);  // "running", "runnable", "waiting", "unknown"
std::string_view name_of(WaitKind kind);      // "lock or condition", "disk", "socket or pipe", ...

std::string thread_name(const Snapshot& snapshot, ThreadId thread);

// "a timer", "I/O", "postgres (PID 812)", a thread's name; empty if unknown.
std::string waker_text(const Snapshot& snapshot, const Waker& waker, WaitKind kind);

// Where a stack is, for a line of text: "decode_png", or for a wait "load_level > read". Empty for none.
std::string place_text(const Snapshot& snapshot, StackId stack, Activity activity);

// "running in decode_png", "waiting (disk) in load_level > read, ended by I/O".
std::string step_text(const Snapshot& snapshot, const PathStep& step);

// "main > loader (disk) > loader > main".
std::string shape_text(const PathShape& shape);

}  // namespace rsvp
