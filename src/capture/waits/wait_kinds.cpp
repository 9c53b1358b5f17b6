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

WaitKind WaitKinds::of_blocked(Tid tid, const BlockedThread& thread, std::span<const LocationId> frames) {
  if (thread.state == ThreadState::Stopped) return WaitKind::Other;
  if (!thread.system_call) return WaitKind::Disk;  // a page fault
  if (is_resumed_call(*thread.system_call)) return at_call_site(tid, thread.registers, false, frames);
  if (seen_calls_.size() > kMaxRememberedCalls) seen_calls_.clear();
  if (!frames.empty()) seen_calls_[key_of_call(frames)] = *thread.system_call;
  return of_call(tid, thread.system_call, thread.registers, thread.state == ThreadState::DiskWait);
}

WaitKind WaitKinds::at_switch(Tid tid, const Registers& registers, bool is_uninterruptible,
                              std::span<const LocationId> frames) {
  return is_in_system_call(registers) ? at_call_site(tid, registers, is_uninterruptible, frames)
                                      : WaitKind::Disk;
}

WaitKind WaitKinds::at_call_site(Tid tid, const Registers& registers, bool is_uninterruptible,
                                 std::span<const LocationId> frames) {
  return of_call(tid, call_at(tid, registers, frames), registers, is_uninterruptible);
}

std::optional<long> WaitKinds::call_at(Tid tid, const Registers& registers,
                                       std::span<const LocationId> frames) {
  if (frames.empty()) return std::nullopt;
  if (const auto seen = seen_calls_.find(key_of_call(frames)); seen != seen_calls_.end()) return seen->second;
  if (const auto decoded = decoded_calls_.find(frames.back()); decoded != decoded_calls_.end())
    return decoded->second;

  std::array<std::byte, kSystemCallCodeBytes> code;
  const Address begin{registers[kInstructionPointer] - code.size()};
  // The thread may have ended by now.
  if (process_.read_memory(tid, begin, code) < code.size() &&
      process_.read_memory({process_.pid().value}, begin, code) < code.size())
    return std::nullopt;
  if (decoded_calls_.size() > kMaxRememberedCalls) decoded_calls_.clear();
  return decoded_calls_[frames.back()] = system_call_made_by(code);
}

WaitKind WaitKinds::of_call(Tid tid, std::optional<long> number, const Registers& registers,
                            bool is_uninterruptible) {
  const CallMeaning meaning = meaning_of_call(number, registers, is_uninterruptible);
  if (!meaning.descriptor) return meaning.kind;
  WaitKind& kind = descriptors_[*meaning.descriptor];
  for (const Tid through : {tid, Tid{process_.pid().value}}) {
    if (kind == WaitKind::Unknown) kind = wait_kind_of_descriptor(process_, through, *meaning.descriptor);
  }
  return kind;
}

}  // namespace rsvp
