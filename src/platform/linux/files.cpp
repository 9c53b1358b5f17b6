#include "platform/files/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

namespace rsvp {
namespace {

Descriptor locate_in(const Descriptor& root, const std::string& path) {
  open_how how{.flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_IN_ROOT};
  Descriptor located(syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how));
  if (located || (errno != ENOSYS && errno != EPERM)) return located;
  // Kernels before 5.6, and some container runtimes, lack openat2.
  return Descriptor(openat(root.get(), fmt::format("./{}", path).c_str(), O_PATH | O_CLOEXEC));
}

std::optional<RegularFile> open_in(const Descriptor* root, const std::string& path) {
  // O_PATH finds the file without opening it, and the descriptor pins it between the check and the open.
  const Descriptor located =
      root != nullptr ? locate_in(*root, path) : Descriptor(::open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status{};
  if (!located || fstat(located.get(), &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return std::nullopt;
  }
  // O_NONBLOCK: a lease on the file would otherwise make this wait.
  Descriptor opened(
      ::open(fmt::format("/proc/self/fd/{}", located.get()).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return RegularFile::from(std::move(opened));
}

// FUSE asks that the real, effective and saved ids are all the user's, and from there is no way back. Unlike
// glibc's functions, the system calls change only the thread that makes them.
bool become_for_good(FileTree::User user) {
  return syscall(SYS_setgroups, 0, nullptr) == 0 &&
         syscall(SYS_setresgid, user.gid, user.gid, user.gid) == 0 &&
         syscall(SYS_setresuid, user.uid, user.uid, user.uid) == 0;
}

}  // namespace

FileTree::FileTree(Descriptor root) : root_(std::make_shared<Descriptor>(std::move(root))) {}

std::optional<RegularFile> FileTree::open(const std::string& path) const {
  auto file = open_in(root_.get(), path);
  if (file || errno != EACCES || !user_ || user_->uid == 0 || geteuid() != 0) return file;
  int error = EACCES;
  std::thread([&] {
    if (!become_for_good(*user_)) return;
    file = open_in(root_.get(), path);
    error = errno;
  }).join();
  errno = error;
  return file;
}

}  // namespace rsvp
