#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "model/scheduling.h"
#include "platform/cpu.h"
#include "platform/process/process.h"

// What a blocked thread waits for, going by its system call.
namespace rsvp {

// The number that the code before the instruction pointer loads, if it is that of a call that blocks.
inline constexpr std::size_t kSystemCallCodeBytes = 40;
std::optional<long> system_call_made_by(std::span<const std::byte> code);

// A sleep that a signal or a stop has interrupted goes on under another number, with its old arguments.
bool is_resumed_call(long number);

struct CallMeaning {
  WaitKind kind = WaitKind::Unknown;
  std::optional<int> descriptor;  // if set, the kind depends on what this descriptor refers to
};
CallMeaning meaning_of_call(std::optional<long> number, const Registers& registers, bool is_uninterruptible);

// The kind of a wait to read or write that descriptor. Unknown once it has been closed.
WaitKind wait_kind_of_descriptor(const Process& process, Tid thread, int descriptor);

}  // namespace rsvp
