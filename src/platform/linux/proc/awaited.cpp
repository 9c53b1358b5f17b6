#include "platform/process/awaited.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <limits>

#include "platform/linux/cpu_abi.h"
#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

constexpr std::uint32_t kFutexLockPi2 = 13;  // newer than some distributions' headers

std::uint64_t argument(const Registers& registers, std::size_t index) {
  return registers[kSystemCallRegisters.at(index)];
}

bool waits_for_child(long number) {
  return number == SYS_wait4 || number == SYS_waitid;
}

struct FutexWait {
  explicit FutexWait(const Registers& registers)
      : word{argument(registers, 0)},
        operation(static_cast<std::uint32_t>(argument(registers, 1)) & FUTEX_CMD_MASK),
        is_private((argument(registers, 1) & FUTEX_PRIVATE_FLAG) != 0),
        value(static_cast<std::uint32_t>(argument(registers, 2))),
        has_timeout(argument(registers, 3) != 0) {}

  Address word;
  std::uint32_t operation;
  bool is_private;
  std::uint32_t value;  // that the word must have for the thread to sleep
  bool has_timeout;

  bool inherits_priority() const { return operation == FUTEX_LOCK_PI || operation == kFutexLockPi2; }
  bool is_robust() const { return !is_private && (value & FUTEX_WAITERS) != 0; }
};

template <class Value>
std::optional<Value> read_value(const Process& process, Tid thread, Address address) {
  Value value{};
  const auto bytes = std::as_writable_bytes(std::span(&value, 1));
  return process.read_memory(thread, address, bytes) == bytes.size() ? std::optional(value) : std::nullopt;
}

// The start of glibc's types, which its ABI fixes, and which is the same on both CPUs.
struct GlibcMutex {
  std::uint32_t lock;
  std::uint32_t count;
  std::int32_t owner;
  std::uint32_t users;
  std::uint32_t kind;
};
struct GlibcRwLock {
  std::uint32_t readers;  // its two lowest bits say that a writer has it
  std::uint32_t writers;
  std::uint32_t phase_futex;
  std::uint32_t writers_futex;
  std::array<std::uint32_t, 2> padding;
  std::int32_t writer;
};

// A condition, a semaphore or a lock of the library's own can wait with the same arguments. Their memory
// fails these checks, or else names no thread that exists.
std::int32_t owner_of_mutex(const GlibcMutex& mutex, const FutexWait& wait) {
  constexpr std::uint32_t kKindBits = 0x3ff;
  constexpr std::uint32_t kCeilingBit = 0x40;
  if ((mutex.kind & ~kKindBits) != 0 || (mutex.kind & kCeilingBit) != 0 || mutex.users == 0) return 0;
  if (wait.inherits_priority() || wait.is_robust())
    return static_cast<std::int32_t>(mutex.lock & FUTEX_TID_MASK) == mutex.owner ? mutex.owner : 0;
  return mutex.lock != 0 && mutex.lock <= 2 ? mutex.owner : 0;
}

struct FileLock {
  enum class Style : std::uint8_t { Flock, Posix, OpenFile };

  Style style = Style::Flock;
  bool is_exclusive = false;
  std::uint64_t first = 0;
  std::uint64_t last = std::numeric_limits<std::uint64_t>::max();
  Pid taken_by;

  bool conflicts_with(const FileLock& other) const {
    return (style == Style::Flock) == (other.style == Style::Flock) && (is_exclusive || other.is_exclusive) &&
           first <= other.last && other.first <= last;
  }
};

// A range that counts from the file's position or end is unknown.
std::optional<FileLock> wanted_lock(const Process& process, Tid waiter, long number,
                                    const Registers& registers) {
  if (number == SYS_flock) return FileLock{.is_exclusive = (argument(registers, 1) & LOCK_EX) != 0};
  const auto request = read_value<struct flock>(process, waiter, {argument(registers, 2)});
  if (!request || request->l_whence != SEEK_SET || request->l_len < 0) return std::nullopt;
  FileLock lock{static_cast<int>(argument(registers, 1)) == F_SETLKW ? FileLock::Style::Posix
                                                                     : FileLock::Style::OpenFile,
                request->l_type == F_WRLCK, static_cast<std::uint64_t>(request->l_start)};
  if (request->l_len > 0) lock.last = lock.first + static_cast<std::uint64_t>(request->l_len) - 1;
  return lock;
}

// /proc/locks would be simpler, but reading it holds up every lock on the machine. The lines here are as in
// "lock: 1: FLOCK  ADVISORY  WRITE 4242 08:01:1234 0 EOF".
std::vector<FileLock> locks_held_through(const Process& process, int descriptor) {
  const std::string text =
      procfs::read(fmt::format("fdinfo/{}", descriptor), process.handles().directory.get());
  std::vector<FileLock> locks;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = procfs::take_until(rest, '\n');
    if (procfs::take_until(line, '\t') != "lock:") continue;
    std::array<std::string_view, 8> words;
    for (std::string_view& word : words) word = take_word(line);
    if (words[1] != "FLOCK" && words[1] != "POSIX" && words[1] != "OFDLCK") continue;
    FileLock& lock = locks.emplace_back();
    if (words[1] != "FLOCK")
      lock.style = words[1] == "POSIX" ? FileLock::Style::Posix : FileLock::Style::OpenFile;
    lock.is_exclusive = words[3] == "WRITE";
    lock.taken_by = Pid::at(procfs::to_number(words[4]));
    lock.first = procfs::to_number(words[6]);
    if (words[7] != "EOF") lock.last = procfs::to_number(words[7]);
  }
  return locks;
}

// Asking a network file system could block rsvp.
std::optional<std::array<std::uint64_t, 3>> identity_of(const Process& process, int descriptor) {
  struct statx file{};
  if (statx(process.handles().directory.get(), fmt::format("fd/{}", descriptor).c_str(), AT_STATX_DONT_SYNC,
            STATX_INO, &file) != 0)
    return std::nullopt;
  return {{file.stx_dev_major, file.stx_dev_minor, file.stx_ino}};
}

}  // namespace

// glibc sleeps on a mutex while its word is 2, and on a reader-writer lock while one of its two words is 3.
// It joins a thread by sleeping while the word that the kernel clears at the thread's end is its tid.
std::optional<LockCall> lock_call_of(long number, const Registers& registers) {
  const auto command = static_cast<int>(argument(registers, 1));
  if (number == SYS_flock || (number == SYS_fcntl && (command == F_SETLKW || command == F_OFD_SETLKW)))
    return LockCall{LockKind::File};
  if (waits_for_child(number)) return LockCall{LockKind::Join};
  if (number != SYS_futex) return std::nullopt;
  const FutexWait wait(registers);
  if (wait.inherits_priority())
    return LockCall{LockKind::Mutex, wait.word, wait.has_timeout, !wait.is_private};
  if (wait.operation != FUTEX_WAIT && wait.operation != FUTEX_WAIT_BITSET) return std::nullopt;
  if (wait.is_robust() || (wait.value == 2 && (wait.operation == FUTEX_WAIT || wait.has_timeout)))
    return LockCall{LockKind::Mutex, wait.word, wait.has_timeout, !wait.is_private};
  if (wait.value == 3 && (wait.is_private || wait.operation == FUTEX_WAIT_BITSET)) {
    const Address lock{wait.word.value / 8 * 8 - offsetof(GlibcRwLock, phase_futex)};
    return LockCall{LockKind::WriteLock, lock, wait.has_timeout, !wait.is_private};
  }
  if (wait.is_private || wait.value < 2) return std::nullopt;
  return LockCall{LockKind::Join, {}, wait.has_timeout};
}

Tid owner_of_lock(const Process& process, Tid waiter, long number, const Registers& registers) {
  const std::optional<LockCall> call = lock_call_of(number, registers);
  if (!call || number != SYS_futex) return {};
  const FutexWait wait(registers);
  std::int32_t owner = 0;
  if (call->kind == LockKind::Mutex) {
    if (const auto mutex = read_value<GlibcMutex>(process, waiter, call->address))
      owner = owner_of_mutex(*mutex, wait);
  } else if (call->kind == LockKind::WriteLock) {
    const auto lock = read_value<GlibcRwLock>(process, waiter, call->address);
    if (lock && (lock->readers & 3U) == 3 && lock->padding == std::array{0U, 0U}) owner = lock->writer;
  } else if (read_value<std::uint32_t>(process, waiter, wait.word) == wait.value) {
    owner = static_cast<std::int32_t>(wait.value);
  }
  return owner > 0 ? Tid{owner} : Tid{};
}

std::vector<Pid> holders_of_file_lock(const ProcessSet& processes, const Process& process, Tid waiter,
                                      long number, const Registers& registers) {
  const auto own = static_cast<int>(argument(registers, 0));
  const auto file = identity_of(process, own);
  const std::optional<FileLock> wanted = wanted_lock(process, waiter, number, registers);
  if (!file || !wanted) return {};
  std::vector<Pid> holders;
  for (const auto& [pid, other] : processes.all()) {
    for (const int descriptor : procfs::numbered_entries("fd", other->handles().directory.get())) {
      if (identity_of(*other, descriptor) != file) continue;
      for (const FileLock& lock : locks_held_through(*other, descriptor)) {
        const bool is_own = pid == process.pid() && lock.style == wanted->style &&
                            (lock.style == FileLock::Style::Posix || descriptor == own);
        if (!is_own && lock.conflicts_with(*wanted) && std::ranges::count(holders, pid) == 0)
          holders.insert(lock.taken_by == pid ? holders.begin() : holders.end(), pid);
      }
    }
  }
  return holders;
}

// The kernel lists children by the thread that created them, and any thread can wait for any of them.
std::vector<Pid> awaited_children(const Process& process, Tid waiter, long number) {
  if (!waits_for_child(number) || process.threads().size() != 1) return {};
  const std::string text =
      procfs::read(fmt::format("{}/children", waiter.value), process.handles().tasks.get());
  std::vector<Pid> children;
  std::string_view rest = text;
  for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest))
    children.push_back(Pid::at(procfs::to_number(word)));
  return children;
}

bool may_have_alarm(const Process& process) {
  const int directory = process.handles().directory.get();
  const std::uint64_t caught =
      procfs::to_number(procfs::field(procfs::read("status", directory), "SigCgt"), 16);
  return (caught >> (SIGALRM - 1) & 1U) != 0 || !procfs::read("timers", directory).empty();
}

std::optional<int> descriptor_of_call(long number, const Registers& registers) {
  constexpr auto kCalls =
      std::to_array<long>({SYS_read,   SYS_readv,     SYS_pread64,         SYS_preadv,    SYS_preadv2,
                           SYS_write,  SYS_writev,    SYS_pwrite64,        SYS_pwritev,   SYS_pwritev2,
                           SYS_fsync,  SYS_fdatasync, SYS_sync_file_range, SYS_ftruncate, SYS_fallocate,
                           SYS_flock,  SYS_fcntl,     SYS_recvfrom,        SYS_recvmsg,   SYS_recvmmsg,
                           SYS_sendto, SYS_sendmsg,   SYS_sendmmsg,        SYS_connect});
  if (std::ranges::count(kCalls, number) == 0) return std::nullopt;
  return static_cast<int>(argument(registers, 0));
}

std::string path_of_descriptor(const Process& process, Tid thread, int descriptor) {
  const std::string link =
      procfs::read_link(fmt::format("{}/fd/{}", thread.value, descriptor), process.handles().tasks.get());
  return link.starts_with('/') ? std::string(procfs::without_deleted_mark(link)) : std::string();
}

}  // namespace rsvp
