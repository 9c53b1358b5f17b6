#pragma once

#include <optional>

#include "platform/cpu.h"
#include "platform/macos/mach/task_memory.h"

// Each CPU has its own registers.cpp.
namespace rsvp::macos {

// The kernel stops the thread for the moment that this takes, and breaks off none of its calls.
std::optional<Registers> registers_of(thread_act_t thread);

// If the last instruction was a system call: its number, which is negative for Mach's.
std::optional<long> system_call_at(const Registers& registers, const TaskMemory& memory);

}  // namespace rsvp::macos
