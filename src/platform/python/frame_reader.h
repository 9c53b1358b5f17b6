#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "model/ids.h"
#include "platform/python/walk_state.h"
#include "platform/sources/script_stack.h"

namespace rsvp {

class Process;

// Fills all of the bytes, or returns false.
using ReadMemory = std::function<bool(Address, std::span<std::byte>)>;

// Reads one process's Python frames from outside, for a thread that is stopped or blocked. Any thread may
// call it.
class PythonFrameReader {
 public:
  // Nothing where the process runs no Python that rsvp can read.
  void set_runtime(const std::optional<PythonRuntime>& runtime);

  ScriptStack read(const Process& process, Tid thread);
  // `thread_block` is as in PythonWalk.
  ScriptStack read(const ReadMemory& memory, Address thread_block);

 private:
  std::mutex mutex_;
  std::optional<PythonRuntime> runtime_;
  std::unordered_map<std::uint64_t, PythonWord> states_;  // by thread block
  std::unordered_set<PythonWord> copied_codes_;
};

// Whether the code at an entry's address is still the one that the walk saw.
bool is_same_python_code(const PythonLayout& layout, const ReadMemory& memory,
                         const ScriptStack::Entry& frame);

ScriptStack to_script_stack(std::span<const PythonEntry> entries, PythonWord outermost_frame, bool is_cut);

// An address near the start of what the C library has for a thread. The system may not show it.
std::optional<Address> thread_block_of(Tid thread);

}  // namespace rsvp
