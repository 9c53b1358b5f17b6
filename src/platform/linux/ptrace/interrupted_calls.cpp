#include "platform/linux/ptrace/interrupted_calls.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "platform/linux/cpu_abi.h"
#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

// The kernel hands out at most this much in one call.
constexpr long kLargestTransfer = 0x7ffff000;
// It looks for signals only between blocks of a transfer.
constexpr long kSmallestBlock = 256;

std::string descriptor_path(Tid tid, std::uint64_t descriptor) {
  return procfs::read_link(fmt::format("/proc/{}/fd/{}", tid.value, static_cast<int>(descriptor)));
}

bool blocks(Tid tid, std::uint64_t descriptor) {
  const std::string info =
      procfs::read(fmt::format("/proc/{}/fdinfo/{}", tid.value, static_cast<int>(descriptor)));
  return (procfs::to_number(procfs::field(info, "flags"), 8) & O_NONBLOCK) == 0;
}

CallDamage damage_to_transfer(const StoppedCall& call) {
  const std::uint64_t wanted =
      std::min<std::uint64_t>(call.later_argument(call.number() == SYS_getrandom ? 1 : 2), kLargestTransfer);
  if (call.result() <= 0 || static_cast<std::uint64_t>(call.result()) >= wanted) return CallDamage::None;
  const auto cut_short_if = [&](bool would_have_waited) {
    return would_have_waited && blocks(call.tid(), call.first_argument()) ? CallDamage::CutShort
                                                                          : CallDamage::None;
  };
  switch (call.number()) {
    case SYS_getrandom:
      return CallDamage::Restarted;
    case SYS_read: {
      if (call.result() % kSmallestBlock != 0) return CallDamage::None;
      // Any bytes from these are as good as any others.
      const std::string path = descriptor_path(call.tid(), call.first_argument());
      return path == "/dev/zero" || path == "/dev/urandom" || path == "/dev/random" ? CallDamage::Restarted
                                                                                    : CallDamage::None;
    }
    case SYS_write:
      return cut_short_if(true);
    case SYS_sendto:
      return cut_short_if((call.later_argument(3) & MSG_DONTWAIT) == 0);
    case SYS_recvfrom:
      return cut_short_if((call.later_argument(3) & MSG_WAITALL) != 0);
    default:
      return CallDamage::None;
  }
}

}  // namespace

bool is_fragile_wait(long call) {
  constexpr std::array<long, 8> kWaits{SYS_epoll_pwait,   SYS_epoll_pwait2,  SYS_rt_sigtimedwait,
                                       SYS_semop,         SYS_semtimedop,    SYS_io_getevents,
                                       SYS_io_pgetevents, SYS_io_uring_enter};
  return std::ranges::count(kWaits, modern_system_call(call)) > 0;
}

bool fails_when_stopped(long call) {
  constexpr std::array<long, 17> kOnSocketsWithTimeouts{
      SYS_read,   SYS_readv,   SYS_preadv2,  SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg,
      SYS_accept, SYS_accept4, SYS_connect,  SYS_write,    SYS_writev,  SYS_pwritev2,
      SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_sendfile, SYS_splice};
  return is_fragile_wait(call) || std::ranges::count(kOnSocketsWithTimeouts, call) > 0;
}

bool may_be_partly_done(long call, const Registers& arguments) {
  const auto argument = [&](std::size_t index) { return arguments[kSystemCallRegisters.at(index)]; };
  switch (call) {
    case SYS_write:
    case SYS_sendto:
      return argument(2) > PIPE_BUF;
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendmsg:
      return true;
    case SYS_recvfrom:
      return (argument(3) & MSG_WAITALL) != 0;
    case SYS_recvmsg:
      return (argument(2) & MSG_WAITALL) != 0;
    default:
      return false;
  }
}

CallDamage repair_call(StoppedCall& call) {
  // The thread slipped into a blocking call after it was seen running.
  if (call.result() == -EINTR && fails_when_stopped(call.number())) {
    const StoppedCall::Outcome outcome = call.repeat(StoppedCall::Repeat::UnlessHandled);
    if (outcome == StoppedCall::Outcome::Unsafe) return CallDamage::Failed;
    return outcome == StoppedCall::Outcome::Repeats ? CallDamage::Repaired : CallDamage::None;
  }
  const CallDamage damage = damage_to_transfer(call);
  if (damage != CallDamage::Restarted) return damage;
  return call.repeat(StoppedCall::Repeat::Always) == StoppedCall::Outcome::Repeats ? damage
                                                                                   : CallDamage::CutShort;
}

}  // namespace rsvp
