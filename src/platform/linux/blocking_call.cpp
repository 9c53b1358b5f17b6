#include "platform/process/blocking_call.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "platform/linux/call_sites.h"
#include "platform/linux/cpu_abi.h"
#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

// Newer than some distributions' headers.
constexpr long kFutexWaitv = 449;
constexpr long kFutexWait = 455;

// Language runtimes make this call through syscall(), whose code does not show the number.
bool looks_like_futex_wait(const Registers& registers) {
  const std::uint64_t operation = registers[kSystemCallRegisters[1]] & ~std::uint64_t{FUTEX_CLOCK_REALTIME};
  const std::uint64_t word = registers[kSystemCallRegisters[0]];
  return word > 0xffff && word % 4 == 0 &&
         (operation == FUTEX_WAIT_PRIVATE || operation == FUTEX_WAIT_BITSET_PRIVATE);
}

CallMeaning meaning_of_number(long number, const Registers& registers) {
  const auto first = static_cast<int>(registers[kSystemCallRegisters[0]]);
  switch (modern_system_call(number)) {
    case SYS_futex:
    case kFutexWaitv:
    case kFutexWait:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_flock:
    case SYS_fcntl:
      return {WaitKind::Lock};
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return {WaitKind::Sleep};
    case SYS_ppoll:
      return {static_cast<unsigned>(registers[kSystemCallRegisters[1]]) == 0 ? WaitKind::Sleep
                                                                             : WaitKind::Event};
    case SYS_pselect6:
      return {first == 0 ? WaitKind::Sleep : WaitKind::Event};
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_accept:
    case SYS_accept4:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
    case SYS_io_uring_enter:
      return {WaitKind::Event};
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_connect:
    case SYS_msgrcv:
    case SYS_msgsnd:
    case SYS_mq_timedreceive:
    case SYS_mq_timedsend:
    case SYS_splice:
    case SYS_tee:
    case SYS_vmsplice:
      return {WaitKind::Stream};
    case SYS_read:
    case SYS_readv:
    case SYS_preadv2:
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendfile:
      return {WaitKind::Unknown, first};
    case SYS_pread64:
    case SYS_preadv:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_sync:
    case SYS_syncfs:
    case SYS_msync:
    case SYS_io_getevents:
    case SYS_openat:
    case SYS_getdents64:
      return {WaitKind::Disk};
    case SYS_wait4:
    case SYS_waitid:
    case SYS_clone:
    case SYS_clone3:
    case SYS_ioctl:
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
      return {WaitKind::Other};
    default:
      return {};
  }
}

}  // namespace

bool may_block(long number) {
  const CallMeaning meaning = meaning_of_number(number, {});
  return meaning.kind != WaitKind::Unknown || meaning.descriptor;
}

bool is_resumed_call(long number) {
  return number == SYS_restart_syscall;
}

CallMeaning meaning_of_call(std::optional<long> number, const Registers& registers, bool is_uninterruptible) {
  if (number) number = number_of_call(*number, registers);
  const CallMeaning meaning = number ? meaning_of_number(*number, registers) : CallMeaning{};
  if (meaning.kind != WaitKind::Unknown) return meaning;
  if (is_uninterruptible) return {WaitKind::Disk};
  if (meaning.descriptor) return meaning;
  if (number) return {WaitKind::Other};
  return {looks_like_futex_wait(registers) ? WaitKind::Lock : WaitKind::Unknown};
}

WaitKind wait_kind_of_descriptor(const Process& process, Tid thread, int descriptor) {
  const std::string path = fmt::format("{}/fd/{}", thread.value, descriptor);
  const int tasks = process.handles().tasks.get();
  struct statx file{};
  // Asking a network file system could block rsvp as it does the thread.
  if (statx(tasks, path.c_str(), AT_STATX_DONT_SYNC, STATX_TYPE, &file) != 0) return WaitKind::Unknown;
  return wait_kind_of_file(file.stx_mode, procfs::read_link(path, tasks).starts_with("anon_inode:"));
}

WaitKind wait_kind_of_file(unsigned mode, bool is_anonymous) {
  if (S_ISFIFO(mode) || S_ISSOCK(mode)) return WaitKind::Stream;
  // An eventfd and the like have, on some kernels, the type of a file.
  return !is_anonymous && (S_ISREG(mode) || S_ISBLK(mode)) ? WaitKind::Disk : WaitKind::Event;
}

}  // namespace rsvp
