#include "platform/files/memory_files.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "platform/linux/proc/maps.h"
#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"
#include "platform/process/namespaces.h"

namespace rsvp {
namespace {

// Files on their way count against the sender's limit of descriptors, so few may queue.
constexpr int kMaxQueuedSenders = 256;
constexpr std::size_t kMaxMemoryFiles = 512;

bool names_memory_file(std::string_view path, std::string_view name) {
  constexpr std::string_view kPrefix = "/memfd:";
  return path.starts_with(kPrefix) && procfs::without_deleted_mark(path).substr(kPrefix.size()) == name;
}

std::optional<MemoryFile> open_memory_file_of(const Descriptor& thread, int descriptor,
                                              std::string_view name) {
  const std::string link = fmt::format("fd/{}", descriptor);
  if (!names_memory_file(procfs::read_link(link, thread.get()), name)) return std::nullopt;
  auto file = FileTree().open(fmt::format("/proc/self/fd/{}/{}", thread.get(), link));
  return file ? MemoryFile::from(std::move(file->descriptor)) : std::nullopt;
}

bool is_connected_to(const Descriptor& socket, Pid pid) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == pid.value;
}

// Nothing if no message has come yet.
std::optional<Descriptor> receive_descriptor(const Descriptor& socket) {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  // With space for just one, the kernel closes any more.
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = CMSG_LEN(sizeof(int))};
  const ssize_t count = recvmsg(socket.get(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (count < 0 && errno == EAGAIN) return std::nullopt;
  int number = -1;
  const cmsghdr* rights = count > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof number))
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  return Descriptor(number);
}

}  // namespace

std::optional<MemoryFile> MemoryFile::from(Descriptor descriptor) {
  struct stat status{};
  if (fcntl(descriptor.get(), F_GET_SEALS) < 0 || fstat(descriptor.get(), &status) != 0) return std::nullopt;
  return MemoryFile(std::move(descriptor), status.st_ino);
}

bool MemoryFile::read(std::uint64_t offset, std::span<std::byte> into) const {
  return pread(descriptor_.get(), into.data(), into.size(), static_cast<off_t>(offset)) == std::ssize(into);
}

std::optional<MemoryFile> open_memory_file(const Process& process, int descriptor, std::string_view name) {
  return open_memory_file_of(procfs::open_living_thread(process.handles().directory), descriptor, name);
}

std::vector<MemoryFile> open_memory_files(const Process& process, std::string_view name) {
  const Descriptor thread = procfs::open_living_thread(process.handles().directory);
  std::vector<MemoryFile> files;
  for (const int descriptor : procfs::numbered_entries("fd", thread.get())) {
    if (auto file = open_memory_file_of(thread, descriptor, name)) files.push_back(std::move(*file));
    if (files.size() == kMaxMemoryFiles) break;
  }
  return files;
}

std::optional<std::set<std::uint64_t>> mapped_memory_files(const Process& process, std::string_view name) {
  const Descriptor thread = procfs::open_living_thread(process.handles().directory);
  const std::string maps = procfs::read("maps", thread.get());
  // An exit cuts the list short, and takes this link away.
  if (maps.empty() || procfs::read_link("exe", thread.get()).empty()) return std::nullopt;
  std::set<std::uint64_t> inodes;
  for (const procfs::MapsLine& line : procfs::parse_maps(maps)) {
    if (names_memory_file(line.path, name)) inodes.insert(line.inode);
  }
  return inodes;
}

MemoryFileInbox::MemoryFileInbox(const Process& process, std::string_view name)
    : pid_(process.pid()), listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string text = fmt::format("{}-{}", name, inner_pid_of(process).value);
  const std::size_t size =
      offsetof(sockaddr_un, sun_path) + 1 + text.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), static_cast<socklen_t>(size)) != 0 ||
      listen(listener_.get(), kMaxQueuedSenders) != 0) {
    listener_ = {};
  }
}

std::vector<MemoryFile> MemoryFileInbox::take() {
  // Even an accept that fails makes a socket, which costs many times as much as a poll.
  pollfd listening{.fd = listener_.get(), .events = POLLIN};
  const bool has_callers = poll(&listening, 1, 0) > 0;
  for (auto count = std::ssize(senders_); has_callers && count <= kMaxQueuedSenders; ++count) {
    Descriptor sender(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!sender) break;
    if (is_connected_to(sender, pid_)) senders_.push_back(std::move(sender));
  }
  std::vector<MemoryFile> files;
  for (Descriptor& sender : std::exchange(senders_, {})) {
    auto received = receive_descriptor(sender);
    if (!received) {
      senders_.push_back(std::move(sender));
    } else if (auto file = MemoryFile::from(std::move(*received))) {
      files.push_back(std::move(*file));
    }
  }
  return files;
}

}  // namespace rsvp
