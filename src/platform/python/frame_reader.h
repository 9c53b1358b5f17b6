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

// `result` is a PythonWalk, or the record that BPF has made of one.
template <class Result>
ScriptStack to_script_stack(const Result& result, std::span<const PythonEntry> entries) {
  ScriptStack stack{.outermost_frame = {result.outermost_frame},
                    .thread = {result.thread_id},
                    .lock_holder = {result.gil_holder},
                    .is_cut = result.is_cut != 0};
  stack.entries.reserve(entries.size());
  for (const PythonEntry& entry : entries) {
    const unsigned suspended = entry.guard & PythonSuspendedBit;
    stack.entries.push_back({{entry.object}, entry.guard - suspended, entry.instruction, suspended != 0});
  }
  return stack;
}

// An address near the start of what the C library has for a thread. The system may not show it.
std::optional<Address> thread_block_of(Tid thread);

}  // namespace rsvp
