#pragma once

#include <optional>
#include <vector>

#include "capture/process/address_space.h"
#include "capture/python/python_stacks.h"
#include "capture/threads/thread_registry.h"
#include "capture/unwind/unwinder.h"

namespace rsvp {

// What a thread was doing when its stack was copied, which tells how far its registers can be trusted.
enum class StackOrigin : std::uint8_t {
  Running,
  Blocked,  // the frame pointer may be unknown
  Failed,   // and the instruction pointer may be wild
};

struct ResolvedStack {
  std::vector<LocationId> frames;  // root first; empty only for a blocked thread in no known code
  std::vector<LocationId> kernel_frames;
  const Unwound& unwound;  // good until the pipeline's next call
  StackEnd end = unwound.end;
  bool has_script = false;  // then only the innermost frames are one for one those of `unwound`
  std::optional<Address> awaited_gil;
  ThreadId gil_holder;  // as in WaitSeen
};

// Turns copied stacks into locations. CPU samples, page faults, waits and crashes all come through here.
class StackPipeline {
 public:
  StackPipeline(const Process& process, AddressSpace& address_space, Modules& modules,
                ThreadRegistry& threads)
      : process_(process), address_space_(address_space), modules_(modules), threads_(threads) {}

  PythonStacks& python() { return python_; }

  // Returns nothing for a stack from before an exec, or in a program for another CPU.
  std::optional<ResolvedStack> resolve(Timestamp time, Tid tid, const RawStack& stack, StackOrigin origin);
  // For a thread that runs in the kernel alone.
  ResolvedStack resolve_in_kernel(const RawStack& stack, KernelWork work);
  // The callers beyond the place where a copy was too short.
  ResolvedStack resume(const WalkState& cut, StackWords& words);

 private:
  void add_script(Timestamp time, Tid tid, const RawStack& stack, StackOrigin origin,
                  ResolvedStack& resolved);
  const Unwound& unwind(Timestamp time, const Registers& registers, const StackMemory& memory);
  const Unwound& guess_frame_pointer(Tid tid, Registers registers, const StackMemory& memory,
                                     const Unwound& stuck);
  const Unwound& step_out_of_bad_call(Timestamp time, Registers registers, const StackMemory& memory);

  const Process& process_;
  AddressSpace& address_space_;
  Modules& modules_;
  ThreadRegistry& threads_;
  PythonStacks python_{process_, modules_};
  Unwinder unwinder_;
  std::vector<StackPiece> pieces_;
  Unwound amended_;
  Timestamp resolved_at_;  // the time of the last stack
};

}  // namespace rsvp
