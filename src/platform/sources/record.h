#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "model/process.h"
#include "model/sampling.h"
#include "model/scheduling.h"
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
  const ScriptStack* script = nullptr;  // from the same instant
};

inline RawStack raw_stack_of(const BlockedThread& thread) {
  return {.registers = thread.registers, .bytes = thread.stack, .script = &thread.script};
}

// Where a thread is while its registers and stack do not show the program's calls.
enum class KernelWork : std::uint8_t {
  None,
  Worker,  // the kernel runs it for the process, as for io_uring
  Exec,
  Exit,
};

// A thread's page faults come one a second or a million, so they are sampled at several periods.
enum class FaultGrade : std::uint8_t { Fine, Coarse, Burst };

// These are prime, so as not to lock in step with a loop.
constexpr std::uint64_t faults_per_sample(FaultGrade grade) {
  return std::array{13U, 509U, 8191U}.at(static_cast<std::size_t>(grade));
}

// What a thread had used when it ended.
struct ThreadExit {
  Resources used;
  std::optional<ExitStatus> status;  // if its process ends with it
  Pid parent;                        // of its process
};

// What a sampler reports. Views into its buffer are good only while the record is being handled.
struct Record {
  struct Sampled {
    RawStack stack;
    Duration weight{};
    int count = 1;  // of samples with that weight which it stands for
    bool stopped_in_system_call = false;
    KernelWork work = KernelWork::None;
    bool is_from_burst = false;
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
    Pid parent_process;  // if that is another process, the thread is the first of a new one
  };
  struct Renamed {
    std::string_view name;
    bool by_exec = false;
    std::optional<Timestamp> read_at;  // if it was read earlier, rather than reported as it changed
  };
  struct Ended {
    const ThreadExit* exit = nullptr;  // if it is known
  };
  // The next four come only from a KernelTracer.
  struct Executed {
    std::vector<std::string> arguments;
  };
  // The thread is about to wait.
  struct Blocking {
    RawStack stack;
    std::optional<long> system_call;
    bool is_uninterruptible = false;
    WaitKind kind_of_descriptor = WaitKind::Unknown;  // if the call's first argument is one
    std::string name_of_descriptor;                   // a socket's server, or the last part of a file's path
  };
  struct Faulted {
    RawStack stack;
    FaultGrade grade = FaultGrade::Fine;
  };
  // It takes one of kFailureSignals.
  struct Signalled {
    RawStack stack;
    int signal = 0;
    bool is_handled = false;
  };
  // Other records may have been lost too.
  struct Lost {
    std::uint64_t samples = 0;
    LossReason reason = LossReason::KernelBuffer;
  };

  Timestamp time;
  Pid pid;
  Tid tid;
  std::variant<Sampled, Mapped, Remapped, Created, Renamed, Ended, Executed, Blocking, Faulted, Signalled,
               Lost, Warning>
      what;
  ThreadGeneration generation;  // none where Created and Ended tell threads apart
};

}  // namespace rsvp
