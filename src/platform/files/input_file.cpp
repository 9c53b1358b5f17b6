#include "platform/files/input_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kInputChunkBytes = 64U << 10U;

[[noreturn]] void refuse_input(const std::string& name) {
  throw Error(fmt::format("cannot read {}: {}", name, std::strerror(errno)));
}

}  // namespace

// Without O_NONBLOCK, opening a FIFO would wait for its writer, and ignore Ctrl-C.
InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : printable(path)),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)) {
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0) refuse_input(name_);
  is_regular_ = S_ISREG(status.st_mode);
}

bool InputFile::is_terminal() const {
  return isatty(file_.get()) == 1;
}

bool InputFile::is_at(const std::string& path) const {
  struct stat own{};
  struct stat other{};
  return is_regular_ && fstat(file_.get(), &own) == 0 &&
         (path == "-" ? fstat(STDOUT_FILENO, &other) : stat(path.c_str(), &other)) == 0 &&
         own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

std::optional<std::string> InputFile::read(std::chrono::milliseconds timeout) {
  pollfd input{.fd = file_.get(), .events = POLLIN};
  if (poll(&input, 1, static_cast<int>(timeout.count())) <= 0) return "";
  std::string bytes(kInputChunkBytes, '\0');
  const ssize_t count = ::read(file_.get(), bytes.data(), bytes.size());
  if (count == 0) return std::nullopt;
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return "";
  if (count < 0) refuse_input(name_);
  bytes.resize(static_cast<std::size_t>(count));
  return bytes;
}

}  // namespace rsvp
