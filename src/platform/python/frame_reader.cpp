#include "platform/python/frame_reader.h"

#include <algorithm>

#include "platform/process/process.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostRememberedKeys = 65'536;

// A walk, and what its steps need of their surroundings.
struct OutsideWalk : PythonWalk {
  const ReadMemory* memory = nullptr;
  std::unordered_set<PythonWord>* copied_codes = nullptr;
  std::vector<ScriptStack::Copy> copies;
};

int python_read(PythonWalk* walk, void* into, std::size_t size, PythonWord address) {
  const std::span bytes(static_cast<std::byte*>(into), size);
  if ((*static_cast<OutsideWalk*>(walk)->memory)({address}, bytes)) return 0;
  std::ranges::fill(bytes, std::byte{});
  return -1;
}

bool python_is_new(PythonWalk* walk, PythonWord key) {
  return static_cast<OutsideWalk*>(walk)->copied_codes->insert(key).second;
}

void python_copy(PythonWalk* walk, PythonWord address, PythonWord size) {
  if (size > PythonMostCopiedBytes) return;
  std::vector<std::byte> bytes(size);
  if (python_read(walk, bytes.data(), size, address) == 0)
    static_cast<OutsideWalk*>(walk)->copies.push_back({{address}, std::move(bytes)});
}

#define PYTHON_INLINE inline
#include "platform/python/walk_steps.h"

}  // namespace

void PythonFrameReader::set_runtime(const std::optional<PythonRuntime>& runtime) {
  const std::scoped_lock lock(mutex_);
  runtime_ = runtime;
  states_.clear();
  copied_codes_.clear();
}

ScriptStack PythonFrameReader::read(const Process& process, Tid thread) {
  if (const std::scoped_lock lock(mutex_); !runtime_) return {};
  const std::optional<Address> block = thread_block_of(thread);
  if (!block) return {};
  return read(
      [&](Address address, std::span<std::byte> into) {
        return process.read_memory(thread, address, into) == into.size();
      },
      *block);
}

ScriptStack PythonFrameReader::read(const ReadMemory& memory, Address thread_block) {
  const std::scoped_lock lock(mutex_);
  if (!runtime_) return {};
  if (states_.size() > kMostRememberedKeys) states_.clear();
  if (copied_codes_.size() > kMostRememberedKeys) copied_codes_.clear();
  PythonWord& state = states_[thread_block.value];

  OutsideWalk walk;
  walk.runtime = *runtime_;
  walk.thread_block = thread_block.value;
  walk.state = state;
  walk.memory = &memory;
  walk.copied_codes = &copied_codes_;
  python_begin(&walk);
  for (int steps = 1; python_step(&walk) != 0; ++steps) {
    if (steps == PythonMostSteps) return {};
  }
  state = walk.state;
  if (walk.count == 0) return {};
  python_find_gil_holder(&walk);
  ScriptStack stack = to_script_stack(walk, {walk.entries, walk.count});
  stack.copies = std::move(walk.copies);
  return stack;
}

bool is_same_python_code(const PythonLayout& layout, const ReadMemory& memory,
                         const ScriptStack::Entry& frame) {
  OutsideWalk walk;
  walk.runtime.layout = layout;
  walk.memory = &memory;
  const unsigned of_fields = python_read_code(&walk, frame.object.value);
  return of_fields != 0 && (frame.guard == of_fields || frame.guard == python_guard(&walk, of_fields));
}

}  // namespace rsvp
