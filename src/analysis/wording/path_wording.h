#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/paths/step_place.h"
#include "analysis/transactions/transactions.h"

// How waits and paths are put into words, the same in the window and in reports.
namespace rsvp {

std::string_view name_of(Activity activity);  // "running", "runnable", "waiting", "unknown"
std::string_view name_of(WaitKind kind);      // "lock or condition", "disk", "socket or pipe", ...

// "loader", or "worker (4312)" if another thread of its process has that name too. Where there are several
// processes, it says whose the thread is, unless `beside` is a thread of the same one: "postgres (PID 30917)"
// for a main thread, and otherwise "loader in game (PID 4242)".
std::string thread_name(const Snapshot& snapshot, ThreadId thread, ThreadId beside = {});
// Never with the tid.
std::string bare_thread_name(const Snapshot& snapshot, ThreadId thread);

// "a timer", "I/O", "postgres (PID 812)", a thread's name; empty if unknown.
std::string waker_text(const Snapshot& snapshot, const Waker& waker, WaitKind kind, ThreadId beside = {});

// Where a stack is, for a line of text: "decode_png", or for a wait "load_level > read". Empty for none.
std::string place_text(const Snapshot& snapshot, StackId stack, Activity activity);
// The same for the calls that hold most of a step.
std::string place_text(const Snapshot& snapshot, const StepPlace& place, Activity activity);
std::string place_text(const Snapshot& snapshot, const PathStep& step);

// " (ai 24 ms, audio 19 ms, cloth 19 ms and 2 others)", or empty.
std::string split_text(const Snapshot& snapshot, std::span<const CalleeTime> split);

// "behind a request" or "behind other work". Empty for a step that is not behind any.
std::string behind_text(const PathStep& step);
// ", for this request or for other work", if that is unknown.
std::string_view unknown_purpose_text(const PathStep& step);
// For a request's step in which no thread was blocked for it: "waiting for a reply from 127.0.0.1:5432".
std::string awaiting_text(const Snapshot& snapshot, const PathStep& step);

// The program's own line that holds most of a step. It has no file if that is unknown.
SourceFrame line_of(const Snapshot& snapshot, const PathStep& step);
// "app.c:42", or empty.
std::string line_text(const Snapshot& snapshot, const SourceFrame& frame);

// "running in decode_png", "waiting (disk) in load_level > read, ended by I/O".
std::string step_text(const Snapshot& snapshot, const PathStep& step);

// "main > loader (disk) > loader > main".
std::string shape_text(const PathShape& shape);

}  // namespace rsvp
