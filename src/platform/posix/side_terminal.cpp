#include "platform/terminal/side_terminal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "platform/invoking_user.h"
#include "platform/posix/extensions.h"
#include "platform/posix/output_relay.h"
#include "platform/terminal/terminal.h"

namespace rsvp {
namespace {

[[noreturn]] void refuse_side_terminal(std::string_view what) {
  throw Error(fmt::format("cannot keep the program's output: {}: {}; redirect it, or use -o", what,
                          std::strerror(errno)));
}

// Its pages cost nothing until they are used.
std::shared_ptr<OutputRing> map_output_ring() {
  void* pages = mmap(nullptr, sizeof(OutputRing), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) refuse_side_terminal("no memory");
  return {new (pages) OutputRing, [](OutputRing* ring) { munmap(ring, sizeof *ring); }};
}

// Like the real one, but it leaves the bytes as they are: the real one will see to that.
void imitate_real_terminal(int side) {
  if (termios modes{}; tcgetattr(STDOUT_FILENO, &modes) == 0) {
    modes.c_oflag &= ~static_cast<tcflag_t>(OPOST);
    tcsetattr(side, TCSANOW, &modes);
  }
}

}  // namespace

SideTerminal::SideTerminal() : ring_(map_output_ring()) {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  own_end_ = Descriptor(posix_openpt(kFlags));
  if (own_end_ && grantpt(own_end_.get()) == 0 && unlockpt(own_end_.get()) == 0)
    program_end_ = posix::open_other_end(own_end_, kFlags);
  if (!program_end_) refuse_side_terminal("no pseudo-terminal");
  fcntl(own_end_.get(), F_SETFL, O_NONBLOCK);
  imitate_real_terminal(program_end_.get());
  follow_real_size();

  auto [ours, theirs] = posix::socket_pair();
  if (!ours) refuse_side_terminal("no socket");
  relay_ = std::move(ours);

  const char* folder = std::getenv("TMPDIR");
  std::string path =
      fmt::format("{}/rsvp-output-XXXXXX", folder != nullptr && *folder != 0 ? folder : "/tmp");
  const Descriptor file = [&] {
    const InvokingUserRights rights;
    return Descriptor(mkostemp(path.data(), O_CLOEXEC));
  }();
  if (!file) refuse_side_terminal(printable(path));
  // Under sudo the program runs as the user, and may open /dev/stderr anew. It can do without.
  if (const auto user = invoking_user()) std::ignore = fchown(program_end_.get(), user->uid, user->gid);

  // A grandchild, so that rsvp has no child but the program.
  posix::OutputRelay relay(*ring_, path, terminal_ends_with_rsvp());
  const pid_t child = fork();
  if (child == 0) {
    const pid_t grandchild = fork();
    if (grandchild == 0) relay.run(own_end_.get(), file.get(), theirs.get());
    _exit(grandchild < 0 ? 1 : 0);
  }
  if (int status = 0;
      child < 0 || posix::retrying([&] { return waitpid(child, &status, 0); }) < 0 || status != 0) {
    const InvokingUserRights rights;
    unlink(path.c_str());
    errno = EAGAIN;
    refuse_side_terminal("no process");
  }
}

SideTerminal::~SideTerminal() {
  shutdown(relay_.get(), SHUT_WR);
  char nothing = 0;
  posix::retrying([&] { return read(relay_.get(), &nothing, 1); });
}

void SideTerminal::stand_in_during(const std::function<void()>& launch) {
  struct Streams {
    std::array<Descriptor, 3> real;
    ~Streams() {
      for (int stream = 0; stream < std::ssize(real); ++stream) {
        if (real[stream]) dup2(real[stream].get(), stream);
      }
    }
  } streams;
  const Descriptor side = std::move(program_end_);
  for (int stream = 0; stream < std::ssize(streams.real); ++stream) {
    if (isatty(stream) != 1) continue;
    streams.real[stream] = Descriptor(fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (streams.real[stream]) dup2(side.get(), stream);
  }
  launch();
}

std::uint64_t SideTerminal::bytes_unshown() const {
  return ring_->end() - ring_->shown_until;
}

std::string SideTerminal::last_bytes(std::size_t most) const {
  const std::uint64_t end = ring_->end();
  const std::uint64_t from = end - std::min<std::uint64_t>(most, end);
  std::string bytes(ring_->piece_from(from).substr(0, most));
  return bytes.append(ring_->piece_from(from + bytes.size()).substr(0, most - bytes.size()));
}

bool SideTerminal::is_closed() const {
  return ring_->is_closed;
}

std::string SideTerminal::take_unshown() {
  constexpr std::size_t kMostBytes = 16 << 10;
  const std::uint64_t last = ring_->shown_until;
  const std::uint64_t from = ring_->next_to_show();
  std::string bytes(ring_->piece_from(from).substr(0, kMostBytes));
  // The keeper may have overtaken the copy.
  if (from < ring_->start()) bytes.clear();
  taken_until_ = from + bytes.size();
  return from == last ? bytes
                      : fmt::format("\n[rsvp: {} bytes of output are skipped here]\n{}", from - last, bytes);
}

void SideTerminal::confirm_shown() {
  ring_->shown_until = taken_until_;
}

void SideTerminal::type(std::string_view keys) {
  untyped_ += keys;
  if (untyped_.empty()) return;
  const ssize_t sent = write(own_end_.get(), untyped_.data(), untyped_.size());
  if (sent > 0) untyped_.erase(0, static_cast<std::size_t>(sent));
}

void SideTerminal::follow_real_size() const {
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) ioctl(own_end_.get(), TIOCSWINSZ, &size);
}

}  // namespace rsvp
