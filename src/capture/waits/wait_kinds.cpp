#include "capture/waits/wait_kinds.h"

#include <array>

#include "platform/process/blocking_call.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxRememberedCalls = 4096;

// Some C libraries make all calls that block from one place, a few frames below the function that names them.
std::uint64_t key_of_call(std::span<const LocationId> frames) {
  std::uint64_t key = 0;
  for (const LocationId frame : frames.last(std::min<std::size_t>(frames.size(), 4)))
    key = (key + frame.value) * 0x9e3779b97f4a7c15;
  return key;
}

}  // namespace

WaitKind WaitKinds::of_blocked(const Process& process, Tid tid, const BlockedThread& thread,
                               std::span<const LocationId> frames) {
  if (thread.state == ThreadState::Stopped) return WaitKind::Other;
  if (!thread.system_call) return WaitKind::Disk;  // a page fault
  const CallMeaning meaning =
      meaning_of_call(original_call(process, tid, *thread.system_call, thread.registers, frames),
                      thread.registers, thread.state == ThreadState::DiskWait);
  if (!meaning.descriptor) return meaning.kind;
  WaitKind& kind = descriptors_[{process.pid(), *meaning.descriptor}];
  for (const Tid through : {tid, Tid{process.pid().value}}) {
    if (kind == WaitKind::Unknown) kind = wait_kind_of_descriptor(process, through, *meaning.descriptor);
  }
  return kind;
}

WaitKind WaitKinds::at_switch(const Process& process, Tid tid, const Record::Blocking& blocking,
                              std::span<const LocationId> frames) {
  if (!blocking.system_call) return WaitKind::Disk;
  const Registers& registers = blocking.stack.registers;
  const CallMeaning meaning =
      meaning_of_call(original_call(process, tid, *blocking.system_call, registers, frames), registers,
                      blocking.is_uninterruptible);
  return meaning.descriptor ? blocking.kind_of_descriptor : meaning.kind;
}

std::optional<long> WaitKinds::original_call(const Process& process, Tid tid, long number,
                                             const Registers& registers, std::span<const LocationId> frames) {
  if (!is_resumed_call(number)) {
    if (seen_calls_.size() > kMaxRememberedCalls) seen_calls_.clear();
    if (!frames.empty()) seen_calls_[key_of_call(frames)] = number;
    return number;
  }
  if (const auto seen = seen_calls_.find(key_of_call(frames)); seen != seen_calls_.end()) return seen->second;

  std::array<std::byte, kSystemCallCodeBytes> code;
  const Address begin{registers[kInstructionPointer] - code.size()};
  // The thread may have ended by now.
  if (process.read_memory(tid, begin, code) < code.size() &&
      process.read_memory({process.pid().value}, begin, code) < code.size())
    return std::nullopt;
  return system_call_made_by(code);
}

}  // namespace rsvp
