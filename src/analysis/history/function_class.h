#pragma once

#include <cstdint>

#include "model/code.h"

namespace rsvp {

// How much a function's name says about what a program was doing.
enum class FunctionRole : std::uint8_t {
  Entry,  // main, and the placeholders for missing callers
  Named,
  Unnamed,  // only an address in the program or a library
  Runtime,  // the C library, a language's runtime or its standard containers
};

// What a function on the stack of a crash says about its reason.
enum class FatalCall : std::uint8_t {
  None,
  Throw,      // a C++ exception starts here
  Rethrow,    // or one that had been caught starts again
  Unwind,     // or one passes by, and its throw is no longer on the stack
  Terminate,  // std::terminate
  Assertion,
  Panic,  // in Rust
  Abort,
};

// All that analysis concludes from a function's name and module. It is worked out once, when the function is
// named, and nothing else looks into names.
struct FunctionClass {
  FunctionRole role = FunctionRole::Entry;
  FatalCall fatal_call = FatalCall::None;
  bool is_in_c_library = false;
  bool is_lambda = false;
  bool interprets_python = false;
  bool is_script = false;
  bool is_unknown_script = false;
  bool waits_for_gil = false;
  bool is_internal = false;          // unnamed, or a name that only its library uses
  bool waits_for_display = false;    // to take a frame or answer a request, even if it does so in poll
  bool is_in_event_library = false;  // a toolkit or a window system's, whose poll waits for input
  bool waits_for_reply = false;      // from another process, even if it runs an event loop meanwhile
  bool polls_clock = false;
  bool is_named_as_limiter = false;  // of the frame rate
  bool is_named_as_sleep = false;
  bool is_named_as_allocator = false;  // as a wrapper such as xmalloc is
  bool locks_mutex = false;            // or a reader-writer lock
  bool joins_thread = false;
  bool has_no_timeout = false;    // only another thread can end its wait
  bool is_named_as_lock = false;  // as a database's own locks are
  bool polls_many = false;        // with a set that is kept in the kernel, which only a loop does
  bool polls_events = false;      // as poll, select and epoll_wait do
};

// Whether a script or a binary belongs to Python's standard library or to an installed package.
bool is_part_of_python(const Module& module);
inline bool is_own_script(const Module& module) {
  return module.kind == Module::Kind::Script && !is_part_of_python(module);
}

FunctionClass classify(const Function& function, const Module& module);

}  // namespace rsvp
