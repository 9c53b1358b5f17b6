#include "platform/files/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <climits>
#include <filesystem>
#include <thread>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "platform/clock.h"
#include "platform/files/output_paths.h"
#include "platform/invoking_user.h"
#include "platform/posix/extensions.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

constexpr std::chrono::milliseconds kReaderPoll{50};
constexpr Duration kTimeoutAfterSigterm = std::chrono::seconds(3);

// Without O_NONBLOCK, opening a FIFO would wait for its reader, and ignore signals.
Descriptor open_for_writing(const std::string& path, int flags) {
  constexpr mode_t kMode = 0666;
  constexpr int kFlags = O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
  const auto user = invoking_user();
  return Descriptor(call_on_path(path, [&](int folder, const char* name, bool as_root) {
    const int file = openat(folder, name, kFlags | flags | (as_root ? O_NOFOLLOW : 0), kMode);
    // A file system without owners refuses this, and the report is still worth having.
    if (file >= 0 && as_root && (flags & O_CREAT) != 0) std::ignore = fchown(file, user->uid, user->gid);
    return file;
  }));
}

// Two writers would mix their bytes. A file system that has no locks is still written to.
void lock_output(const Descriptor& file, const std::string& path) {
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  throw Error(
      fmt::format("cannot write {}: another run, or another -o, is writing that file; wait for it, or choose "
                  "another path",
                  printable(path)));
}

// Whatever name or link leads to the file, the shell's >> asks that its contents stay.
std::optional<int> stream_that_appends_to(const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat status{};
    if (fstat(stream, &status) == 0 && S_ISREG(status.st_mode) && status.st_dev == file.st_dev &&
        status.st_ino == file.st_ino && (fcntl(stream, F_GETFL) & O_APPEND) != 0)
      return stream;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> stream_named_by(const std::string& path) {
  const std::filesystem::path normal = std::filesystem::path(path).lexically_normal();
  if (path == "-" || normal == "/dev/stdout") return STDOUT_FILENO;
  if (normal == "/dev/stderr") return STDERR_FILENO;
  if (normal.parent_path() != "/dev/fd" && normal.parent_path() != "/proc/self/fd") return std::nullopt;
  const std::string digits = normal.filename();
  int number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc{} && *end == 0 ? std::optional(number) : std::nullopt;
}

// Opened anew by its path, a file would be written from its start, even after the shell's >>.
OutputFile OutputFile::inherited(int stream, std::string name) {
  Descriptor file(fcntl(stream, F_DUPFD_CLOEXEC, 0));
  if (!file) refuse_output(name);
  // One that closes on exec cannot have been inherited: it is rsvp's own.
  if (fcntl(stream, F_GETFD) != 0 || (fcntl(stream, F_GETFL) & O_ACCMODE) == O_RDONLY) {
    errno = EBADF;
    refuse_output(name);
  }
  return {std::move(name), std::move(file), State::Stream};
}

std::optional<OutputFile> OutputFile::create_new(const std::string& path) {
  Descriptor file = open_for_writing(path, O_CREAT | O_EXCL);
  if (!file && errno == EEXIST) return std::nullopt;
  if (!file) refuse_output(path);
  lock_output(file, path);
  return OutputFile(path, std::move(file), State::Created);
}

OutputFile OutputFile::open(const std::string& path, const std::function<void()>& before_waiting) {
  if (const auto stream = stream_named_by(path))
    return inherited(*stream, path == "-" ? "standard output" : path);
  for (bool has_waited = false;;) {
    if (auto created = create_new(path)) return std::move(*created);
    Descriptor file = open_for_writing(path, 0);
    struct stat status{};
    if (!file && errno == ENXIO && stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode)) {
      if (interrupt_requested())
        throw Error(fmt::format("interrupted before {} had a reader", printable(path)));
      if (!std::exchange(has_waited, true) && before_waiting) before_waiting();
      std::this_thread::sleep_for(kReaderPoll);
      continue;
    }
    if (!file && errno == ENOENT && lstat(path.c_str(), &status) == 0) {
      throw Error(
          fmt::format("cannot write {}: it is a link to a file that does not exist; give that file's path",
                      printable(path)));
    }
    if (!file || fstat(file.get(), &status) != 0) refuse_output(path);
    if (const auto stream = stream_that_appends_to(status)) return inherited(*stream, path);
    if (!S_ISCHR(status.st_mode)) lock_output(file, path);
    // The run that had the lock a moment ago may have removed its file again.
    if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) continue;
    return {path, std::move(file), S_ISREG(status.st_mode) ? State::Existing : State::Stream};
  }
}

OutputFile::~OutputFile() {
  if (!file_ || state_ != State::Created) return;
  try {
    call_on_path(name_, [](int folder, const char* name, bool) { return unlinkat(folder, name, 0); });
  } catch (const std::exception&) {
    return;  // out of memory: the empty file stays
  }
}

bool OutputFile::is_terminal() const {
  return isatty(file_.get()) == 1;
}

// Nothing if a pipe has stayed full for that long.
std::size_t OutputFile::write_some(std::string_view bytes, std::chrono::milliseconds timeout) {
  if (state_ == State::Stream) {
    if (termination_requested()) give_up_at_ = std::min(give_up_at_, monotonic_now() + kTimeoutAfterSigterm);
    if (monotonic_now() > give_up_at_)
      throw Error(fmt::format("gave up on {}: its reader has stopped reading, and SIGTERM ends the wait",
                              printable(name_)));
    // An inherited stream is shared, so it stays blocking. A writable one takes PIPE_BUF bytes at once.
    pollfd writable{.fd = file_.get(), .events = POLLOUT};
    if (poll(&writable, 1, static_cast<int>(timeout.count())) <= 0) return 0;
    bytes = bytes.substr(0, PIPE_BUF);
  }
  const ssize_t written = write(file_.get(), bytes.data(), bytes.size());
  if (written < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  if (written < 0) refuse_output(name_);
  give_up_at_ = Timestamp::max();
  return static_cast<std::size_t>(written);
}

std::size_t OutputFile::append(std::string_view bytes, std::chrono::milliseconds timeout) {
  if (state_ == State::Existing && ftruncate(file_.get(), 0) != 0) refuse_output(name_);
  const std::size_t written = write_some(bytes, timeout);
  if (state_ != State::Stream) state_ = State::Written;
  return written;
}

void OutputFile::replace_contents(std::string_view contents) {
  const auto size = static_cast<off_t>(contents.size());
  // Claiming the space first keeps a full disk from ruining the old contents too.
  if (state_ == State::Existing && size > 0) {
    errno = posix::reserve_space(file_, size);
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) refuse_output(name_);
  }
  while (!contents.empty()) contents.remove_prefix(write_some(contents, kReaderPoll));
  if (state_ == State::Existing && ftruncate(file_.get(), size) != 0) refuse_output(name_);
  state_ = State::Written;
}

}  // namespace rsvp
