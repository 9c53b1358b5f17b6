#include "platform/linux/ptrace/stopped_call.h"

#include <elf.h>
#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <vector>

#include "platform/linux/call_sites.h"
#include "platform/linux/cpu_abi.h"
#include "platform/linux/proc/procfs.h"
#include "platform/linux/ptrace/arm64/signal_state.h"

// On arm64 the kernel decides whether to repeat a call before the stop, and then forgets the call. So rsvp
// has to set the thread back to its svc instruction, with the first argument, which the result has
// overwritten.
//
// A thread that has just returned from a signal handler to an interrupted call looks the same, but the
// kernel's copy of the first argument is then garbage. So a call is repeated only where its argument is sure.
namespace rsvp {
namespace {

constexpr long kRepeatedByKernel = -512;
constexpr long kEpollPwait2Number = 441;

// Faults do not strike in a wait. The C library keeps 32 and 33 for itself.
constexpr SignalBits kSignalsApartFromWaits =
    bit_of_signal(SIGILL) | bit_of_signal(SIGTRAP) | bit_of_signal(SIGABRT) | bit_of_signal(SIGBUS) |
    bit_of_signal(SIGFPE) | bit_of_signal(SIGSEGV) | bit_of_signal(32) | bit_of_signal(33);

bool is_epoll_wait(long call) {
  return call == SYS_epoll_pwait || call == kEpollPwait2Number;
}

// Such a call lets in other signals while it waits than those that the thread lets in afterwards.
bool may_set_mask(long call, const user_regs_struct& arguments) {
  if (is_epoll_wait(call) || call == SYS_io_uring_enter) return arguments.regs[X4] != 0;
  return call == SYS_io_pgetevents && arguments.regs[X5] != 0;
}

bool lets_in_handlers(long call, const user_regs_struct& arguments, const SignalState& signals) {
  const SignalBits kept_out = may_set_mask(call, arguments) ? 0 : signals.blocked;
  return (signals.caught & ~kSignalsApartFromWaits & ~kept_out) != 0;
}

bool is_epoll_descriptor(Tid tid, std::uint64_t descriptor) {
  return procfs::read_link(fmt::format("/proc/{}/fd/{}", tid.value, descriptor)) == "anon_inode:[eventpoll]";
}

std::optional<std::uint64_t> only_epoll_descriptor(Tid tid) {
  constexpr std::size_t kMaxLookedAt = 1024;
  std::vector<int> descriptors = procfs::numbered_entries(fmt::format("/proc/{}/fd", tid.value));
  if (descriptors.size() > kMaxLookedAt) return std::nullopt;
  std::erase_if(descriptors, [&](int descriptor) { return !is_epoll_descriptor(tid, descriptor); });
  return descriptors.size() == 1 ? std::optional<std::uint64_t>(descriptors[0]) : std::nullopt;
}

bool is_at_same_call(const std::optional<Registers>& seen, const Registers& now) {
  return seen && std::ranges::all_of(std::array{Pc, Sp, X1, X2, X3, X4, X5},
                                     [&](Register which) { return (*seen)[which] == now[which]; });
}

// For kernels that do not show it. A thread may have gone on from one descriptor or semaphore to the next
// since it was seen, so those are never taken from `seen`.
std::optional<std::uint64_t> infer_first_argument(const StoppedCall& call,
                                                  const std::optional<Registers>& seen) {
  if (call.number() == SYS_rt_sigtimedwait && is_at_same_call(seen, call.registers())) return (*seen)[X0];
  return is_epoll_wait(call.number()) ? only_epoll_descriptor(call.tid()) : std::nullopt;
}

// Whether the stack below has a signal frame with these registers. An alternate stack is not searched.
bool has_returned_from_handler(Tid tid, const user_regs_struct& raw) {
  constexpr std::size_t kPieceWords = 512;
  constexpr std::size_t kPieceBytes = kPieceWords * sizeof(std::uint64_t);
  constexpr std::size_t kPieces = 6;  // enough for the largest vector registers
  std::vector<std::uint64_t> words(kPieces * kPieceWords);
  const std::uint64_t begin = (raw.sp / kPieceBytes + 1 - kPieces) * kPieceBytes;
  for (std::size_t piece = 0; piece < kPieces; ++piece) {
    const iovec local{&words[piece * kPieceWords], kPieceBytes};
    const iovec remote{reinterpret_cast<void*>(begin + piece * kPieceBytes), kPieceBytes};
    process_vm_readv(tid.value, &local, 1, &remote, 1, 0);
  }
  std::vector<std::uint64_t> saved(std::begin(raw.regs), std::end(raw.regs));
  saved.insert(saved.end(), {raw.sp, raw.pc});
  return !std::ranges::search(words, saved).empty();
}

}  // namespace

void StoppedCall::find_call() {
  // The registers alone can only rule a call out. The code at the instruction pointer decides.
  constexpr std::uint32_t kAboveAllNumbers = 1024;
  if (static_cast<std::uint32_t>(registers()[kSystemCallNumberRegister]) >= kAboveAllNumbers) return;
  errno = 0;
  const auto two_words = static_cast<std::uint64_t>(
      ptrace(PTRACE_PEEKTEXT, tid_.value, raw_.pc - sizeof kSystemCallInstruction, nullptr));
  const bool is_after = static_cast<std::uint32_t>(two_words) == kSystemCallInstruction;
  if (errno != 0 || (!is_after && two_words >> 32U != kSystemCallInstruction)) return;
  number_ = static_cast<std::int32_t>(raw_.regs[kSystemCallNumberRegister]);
  result_ = is_after ? static_cast<long>(raw_.regs[X0]) : kRepeatedByKernel;
}

// /proc shows the kernel's copy, but only of a thread that has a call's number. Should rsvp die before it has
// taken the number away again, that does nothing, since the result is not one that repeats a call.
std::uint64_t StoppedCall::first_argument() const {
  const auto set_number = [&](int number) {
    iovec view{&number, sizeof number};
    return ptrace(PTRACE_SETREGSET, tid_.value, NT_ARM_SYSTEM_CALL, &view) == 0;
  };
  if (!set_number(static_cast<int>(number_))) return UINT64_MAX;
  const std::string text = procfs::read(fmt::format("/proc/{}/syscall", tid_.value));
  set_number(-1);
  std::string_view words = text;
  if (take_word(words) != std::to_string(number_)) return UINT64_MAX;
  // Newer kernels, such as 6.1.192, replace their copy with x0 as soon as a tracer sets a number.
  const std::uint64_t copy = procfs::to_number(take_word(words), 16);
  return copy == raw_.regs[X0] ? UINT64_MAX : copy;
}

StoppedCall::Outcome StoppedCall::repeat(Repeat when) {
  const auto signals = SignalState::of(tid_);
  if (!signals) return Outcome::Unsafe;
  if (signals->due() != 0 || (signals->caught & bit_of_signal(occasion_.signal)) != 0)
    return Outcome::EndedBySignal;

  const auto& seen = occasion_.seen_waiting;
  const std::uint64_t told = first_argument();
  const auto argument = told != UINT64_MAX ? std::optional(told) : infer_first_argument(*this, seen);
  const bool was_seen = argument && is_at_same_call(seen, registers()) && (*seen)[X0] == *argument;
  // A handler would have ended the call's own mask.
  const bool has_own_mask = signals->blocked != signals->blocked_outside_call;
  if (signals->caught != 0 && !has_own_mask && !was_seen) {
    if (has_returned_from_handler(tid_, raw_)) return Outcome::EndedBySignal;
    // At worst it is then as if the signal had come just before the call, which any such program must bear.
    const bool is_plain_epoll_wait = is_epoll_wait(number_) && !may_set_mask(number_, raw_) && argument &&
                                     is_epoll_descriptor(tid_, *argument);
    if (lets_in_handlers(number_, raw_, *signals) && !is_plain_epoll_wait) return Outcome::Unsafe;
  }
  // A signal that only the wait lets in must stay pending until the wait has begun again.
  if (!argument || (has_own_mask && !set_blocked_signals(tid_, signals->blocked_outside_call)))
    return Outcome::Unsafe;

  user_regs_struct again = raw_;
  again.regs[X0] = *argument;
  again.pc -= sizeof kSystemCallInstruction;
  write(again);
  if (when == Repeat::UnlessHandled) signals_that_end_wait_ = ~signals->blocked;
  return Outcome::Repeats;
}

// A signal that has come meanwhile must end the wait after all.
void StoppedCall::review_before_release() const {
  if (!signals_that_end_wait_) return;
  const auto signals = SignalState::of(tid_);
  if (signals && (signals->due() & *signals_that_end_wait_) != 0) write(raw_);
}

}  // namespace rsvp
