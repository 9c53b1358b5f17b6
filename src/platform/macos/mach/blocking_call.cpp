#include "platform/process/blocking_call.h"

#include <libproc.h>

#include <algorithm>
#include <vector>

namespace rsvp {
namespace {

// From xnu's syscall_sw.h and syscalls.master. The kernel knows many calls under a second number, at which a
// thread cannot be cancelled.
constexpr std::array kLockCalls{
    -36, -37, -38, -39,  // semaphore_wait and variants
    131, 256, 271, 420,  // flock, semop, sem_wait
    301, 305, 306, 307,  // psynch: mutexwait, cvwait, rw_rdlock, rw_wrlock
    515, 544,            // ulock_wait, ulock_wait2
};
constexpr std::array kSleepCalls{
    -62, -90,  // clock_sleep, mach_wait_until
    334, 423,  // __semwait_signal, for nanosleep
};
constexpr std::array kEventCalls{
    -31, -32, -47,       // mach_msg, in which a run loop waits
    30,  404,            // accept
    111, 410, 330, 422,  // sigsuspend, __sigwait
    363, 369, 374, 375,  // kevent and variants
    368,                 // workq_kernreturn, in which a dispatch worker idles
};
constexpr std::array kStreamCalls{
    27,  28,  29,  133, 401, 402, 403, 413,  // recvmsg, sendmsg, recvfrom, sendto
    98,  409,                                // connect
    260, 261, 418, 419,                      // msgsnd, msgrcv
};
constexpr std::array kDiskCalls{36, 65, 95, 153, 154, 187, 405, 408, 414, 415};  // the syncs, pread, pwrite
constexpr std::array kTransferCalls{3, 4, 120, 121, 396, 397, 411, 412};         // read, write, readv, writev
constexpr std::array kSelectCalls{93, 394, 395, 407};
constexpr std::array kPollCalls{230, 417};

}  // namespace

CallMeaning meaning_of_call(std::optional<long> number, const Registers& registers, bool is_uninterruptible) {
  const auto is_among = [&](const auto& calls) { return number && std::ranges::count(calls, *number) > 0; };
  const auto argument = [&](std::size_t index) {
    return static_cast<int>(registers[kArgumentRegisters.at(index)]);
  };
  if (is_among(kLockCalls)) return {WaitKind::Lock};
  if (is_among(kSleepCalls)) return {WaitKind::Sleep};
  if (is_among(kEventCalls)) return {WaitKind::Event};
  if (is_among(kStreamCalls)) return {WaitKind::Stream};
  if (is_among(kSelectCalls)) return {argument(0) == 0 ? WaitKind::Sleep : WaitKind::Event};
  if (is_among(kPollCalls)) return {argument(1) == 0 ? WaitKind::Sleep : WaitKind::Event};
  if (is_among(kDiskCalls) || is_uninterruptible) return {WaitKind::Disk};
  if (is_among(kTransferCalls)) return {WaitKind::Unknown, argument(0)};
  return {number ? WaitKind::Other : WaitKind::Unknown};
}

// Asking for the file itself could block on a network file system. A wait for a disk is uninterruptible and
// does not get here, so a file is a terminal or a FIFO.
WaitKind wait_kind_of_descriptor(const Process& process, Tid /*thread*/, int descriptor) {
  constexpr int kHighestDescriptor = 65'535;
  if (descriptor < 0 || descriptor > kHighestDescriptor) return WaitKind::Unknown;
  // They come in rising order.
  std::vector<proc_fdinfo> files(static_cast<std::size_t>(descriptor) + 1);
  const int bytes = proc_pidinfo(process.pid().value, PROC_PIDLISTFDS, 0, files.data(),
                                 static_cast<int>(files.size() * sizeof(proc_fdinfo)));
  files.resize(static_cast<std::size_t>(std::max(0, bytes)) / sizeof(proc_fdinfo));
  const auto file = std::ranges::find(files, descriptor, &proc_fdinfo::proc_fd);
  if (file == files.end()) return WaitKind::Unknown;
  const bool is_stream = file->proc_fdtype == PROX_FDTYPE_SOCKET || file->proc_fdtype == PROX_FDTYPE_PIPE;
  return is_stream ? WaitKind::Stream : WaitKind::Event;
}

// A call keeps its number when it is restarted.
bool is_resumed_call(long /*number*/) {
  return false;
}

// It is for stacks whose call is unknown, and macOS has none.

std::optional<long> system_call_made_by(std::span<const std::byte> /*code*/) {
  return std::nullopt;
}

}  // namespace rsvp
