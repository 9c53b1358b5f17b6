#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "model/sampling.h"
#include "model/warning.h"
#include "platform/cpu.h"
#include "platform/process/mapping.h"
#include "platform/process/threads.h"

namespace rsvp {

struct StackPiece {
  Address begin;
  std::span<const std::byte> bytes;
};

// A thread's registers, and what was copied of its stack with them.
struct RawStack {
  Registers registers;
  std::span<const std::byte> bytes;     // from the stack pointer up
  std::vector<Address> kernel_frames;   // outermost first; a caller's lies inside its call
  std::span<const StackPiece> further;  // the stacks that a signal handler on its own stack has interrupted
  // The return addresses that the kernel found by following the frame pointer, innermost first. They may lie
  // beyond the copy, and are garbage from the first function that keeps no frame pointer.
  std::vector<Address> frame_pointer_chain;
};

// What a sampler reports. Views into its buffer are good only while the record is being handled.
struct Record {
  struct Sampled {
    RawStack stack;
    Duration weight{};
    int count = 1;  // of samples with that weight which it stands for
    bool stopped_in_system_call = false;
    bool has_user_stack = true;  // the threads that the kernel runs for a process, as for io_uring, have none
  };
  struct Mapped {
    CodeMapping mapping;
  };
  // From a sampler that does not see each change: all reliable code, or none if it is as before.
  struct Remapped {
    std::span<const CodeMapping> mappings;
  };
  struct Created {
    Tid parent;
  };
  struct Renamed {
    std::string_view name;
    bool by_exec = false;
    std::optional<Timestamp> read_at;  // if it was read earlier, rather than reported as it changed
  };
  struct Ended {};
  struct Lost {
    std::uint64_t records = 0;
    LossReason reason = LossReason::KernelBuffer;
  };

  Timestamp time;
  Pid pid;
  Tid tid;
  std::variant<Sampled, Mapped, Remapped, Created, Renamed, Ended, Lost, Warning> what;
  ThreadGeneration generation;  // none where Born and Ended tell threads apart
};

}  // namespace rsvp
