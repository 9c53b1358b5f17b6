#include <crt_externs.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "platform/macos/process/process_facts.h"
#include "platform/posix/extensions.h"

namespace rsvp::posix {

std::array<Descriptor, 2> socket_pair() {
  std::array<int, 2> ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return {};
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

int reserve_space(const Descriptor& file, off_t bytes) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return errno;
  fstore_t more{
      .fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE, .fst_length = bytes - status.st_size};
  return more.fst_length <= 0 || fcntl(file.get(), F_PREALLOCATE, &more) != -1 ? 0 : errno;
}

std::string path_of_own_terminal() {
  std::array<char, 128> path{};
  return ttyname_r(STDOUT_FILENO, path.data(), path.size()) == 0 ? path.data() : "/dev/tty";
}

Descriptor open_other_end(const Descriptor& pseudo_terminal, int flags) {
  const char* path = ptsname(pseudo_terminal.get());
  return path != nullptr ? Descriptor(open(path, flags)) : Descriptor();
}

std::string path_of_own_program() {
  return macos::executable_of({getpid()});
}

std::string name_of_process(Pid pid) {
  return std::string(file_name_of(macos::executable_of(pid)));
}

Pid parent_of_process(Pid pid) {
  return macos::facts_of(pid).value_or(macos::ProcessFacts{}).parent;
}

// setgroups() takes no more. A list that is cut short counts as a failure here, but is filled in.
std::vector<gid_t> groups_of(const char* user, gid_t first) {
  std::array<int, 16> groups{static_cast<int>(first)};
  int count = groups.size();
  getgrouplist(user, groups[0], groups.data(), &count);
  return {groups.begin(), groups.begin() + std::clamp<int>(count, 1, groups.size())};
}

// The hold is for placing probes, and there are none.
void hold_when_loaded(Pid /*child*/, const std::string& /*path*/, const std::function<void()>& let_exec,
                      const std::function<void()>& /*when_loaded*/) {
  let_exec();
}

// That is settled by signatures, not by the process.
void allow_profiling_by(Pid /*child*/) {}

// poll() does not work on devices. A hang-up shows here as a read that gives nothing.
int poll_terminals(std::span<pollfd> sources, int milliseconds) {
  fd_set readable;
  fd_set writable;
  FD_ZERO(&readable);
  FD_ZERO(&writable);
  int end = 0;
  for (pollfd& source : sources) {
    source.revents = 0;
    if (source.fd >= FD_SETSIZE)
      return poll(sources.data(), static_cast<nfds_t>(sources.size()), milliseconds);
    if (source.fd < 0) continue;
    if ((source.events & POLLIN) != 0) FD_SET(source.fd, &readable);
    if ((source.events & POLLOUT) != 0) FD_SET(source.fd, &writable);
    end = std::max(end, source.fd + 1);
  }
  timeval timeout{milliseconds / 1000, milliseconds % 1000 * 1000};
  const int ready = select(end, &readable, &writable, nullptr, milliseconds < 0 ? nullptr : &timeout);
  for (pollfd& source : sources) {
    if (ready <= 0 || source.fd < 0) continue;
    if (FD_ISSET(source.fd, &readable)) source.revents |= POLLIN;
    if (FD_ISSET(source.fd, &writable)) source.revents |= POLLOUT;
  }
  return ready;
}

void close_descriptors_from(int first) {
  constexpr int kOpenMax = 10'240;
  for (int each = std::min(getdtablesize(), kOpenMax) - 1; each >= first; --each) close(each);
}

// Tools go by the first argument or by the kernel's name for the process, whose short form is fixed.
void rename_own_process(const char* name) {
  std::array<int, 2> setting{CTL_KERN, KERN_PROCNAME};
  sysctl(setting.data(), setting.size(), nullptr, nullptr, const_cast<char*>(name), std::strlen(name));
  if (char* first = (*_NSGetArgv())[0]) std::strncpy(first, name, std::strlen(first));
}

}  // namespace rsvp::posix
