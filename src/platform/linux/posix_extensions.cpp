#include <grp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "platform/linux/proc/procfs.h"
#include "platform/posix/extensions.h"

namespace rsvp::posix {

std::array<Descriptor, 2> socket_pair() {
  std::array<int, 2> ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return {};
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

int reserve_space(const Descriptor& file, off_t bytes) {
  return posix_fallocate(file.get(), 0, bytes);
}

std::string path_of_own_terminal() {
  return tcgetsid(STDOUT_FILENO) == getsid(0) ? "/dev/tty" : "/proc/self/fd/1";
}

Descriptor open_other_end(const Descriptor& pseudo_terminal, int flags) {
  return Descriptor(ioctl(pseudo_terminal.get(), TIOCGPTPEER, flags));
}

// By its path, a new process gets rsvp's name; the link still works after a rebuild.
std::string path_of_own_program() {
  const std::string own = procfs::read_link("/proc/self/exe");
  return access(own.c_str(), X_OK) == 0 ? own : "/proc/self/exe";
}

std::string name_of_process(Pid pid) {
  const std::string line = procfs::read("/proc/" + std::to_string(pid.value) + "/comm");
  return line.substr(0, line.find('\n'));
}

Pid parent_of_process(Pid pid) {
  const auto stat = procfs::parse_stat(procfs::read("/proc/" + std::to_string(pid.value) + "/stat"));
  return stat ? stat->parent : Pid{};
}

std::vector<gid_t> groups_of(const char* user, gid_t first) {
  std::vector<gid_t> groups{first};
  int count = 1;
  while (getgrouplist(user, first, groups.data(), &count) < 0) groups.resize(static_cast<std::size_t>(count));
  groups.resize(static_cast<std::size_t>(count));
  return groups;
}

// Yama lets a child trace its parent only if the parent allows it.
void allow_profiling_by(Pid child) {
  prctl(PR_SET_PTRACER, child.value);
}

int poll_terminals(std::span<pollfd> sources, int milliseconds) {
  return poll(sources.data(), sources.size(), milliseconds);
}

void close_descriptors_from(int first) {
  // Some containers refuse the call.
  if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
  for (int each = first; each < 1024; ++each) close(each);
}

void rename_own_process(const char* name) {
  prctl(PR_SET_NAME, name);
}

}  // namespace rsvp::posix
