#include "platform/terminal/side_terminal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstring>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "platform/invoking_user.h"
#include "platform/posix/extensions.h"
#include "platform/terminal/output_ring.h"
#include "platform/terminal/terminal.h"

namespace rsvp {
namespace {

// The relay's descriptors, besides standard output.
constexpr int kRelayProgram = 3;
constexpr int kRelayFile = 4;
constexpr int kRelayRsvp = 5;

constexpr std::uint64_t kMostFiledBytes = 64 << 20;

// Returns how much was taken.
std::size_t write_whole(int file, std::string_view bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t written = posix::retrying([&] { return write(file, &bytes[done], bytes.size() - done); });
    pollfd writable{.fd = file, .events = POLLOUT};
    if (written < 0 && errno == EAGAIN && posix::poll_terminals({&writable, 1}, -1) > 0) continue;
    if (written <= 0) break;
    done += static_cast<std::size_t>(written);
  }
  return done;
}

// Returns the position that it reached.
std::uint64_t write_ring_from(std::uint64_t place, const OutputRing& ring, int file) {
  for (std::size_t written = 1; written > 0 && place < ring.end(); place += written)
    written = write_whole(file, ring.piece_from(place));
  return place;
}

void write_count(int file, std::string_view before, std::uint64_t count, std::string_view after) {
  std::array<char, 20> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), count).ptr;
  for (const std::string_view part : {before, std::string_view(digits.data(), end - digits.data()), after})
    write_whole(file, part);
}

// The process behind a SideTerminal. It copies the program's output to the ring, and the start of it to a
// file. Once rsvp is done or gone, it passes on to the real terminal what that has not had. The file stays
// only if some output never got there.
class OutputRelay {
 public:
  OutputRelay(OutputRing& ring, std::string path, bool terminal_ends_with_rsvp)
      : ring_(ring),
        path_(std::move(path)),
        printable_path_(printable(path_)),
        terminal_ends_with_rsvp_(terminal_ends_with_rsvp) {}

  // In a fork of rsvp, so it makes only async-signal-safe calls.
  [[noreturn]] void run(int program, int file, int rsvp) {
    detach({program, file, rsvp});
    std::array<pollfd, 2> sources{
        {{.fd = kRelayProgram, .events = POLLIN}, {.fd = kRelayRsvp, .events = POLLIN}}};
    while (posix::poll_terminals(sources, -1) < 0 || sources[1].revents == 0) {
      if (sources[0].revents != 0 && !read_output()) sources[0].fd = -1;
    }
    // What was written just before the end belongs before the shell's prompt.
    const std::span<pollfd> output(sources.data(), 1);
    for (int reads = 0; reads < 64 && posix::poll_terminals(output, 0) > 0 && read_output();) ++reads;
    show_the_rest();
    if (ring_.has_unshown) complete_file();
    print_file_notice();
    if (ring_.is_closed) finish();

    close(kRelayRsvp);
    while (posix::poll_terminals(output, -1) < 0 || read_output()) {
      if (!terminal_ends_with_rsvp_) show_the_rest();
    }
    finish();
  }

 private:
  // Signals that are meant for rsvp or its job must not take the program's terminal away.
  void detach(std::array<int, 3> descriptors) const {
    setsid();
    posix::rename_own_process("output-keeper");
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGPIPE, SIGXFSZ})
      std::signal(signal, SIG_IGN);
    for (int& each : descriptors) each = fcntl(each, F_DUPFD, kRelayRsvp + 1);
    for (int i = 0; i < std::ssize(descriptors); ++i) dup2(descriptors[i], kRelayProgram + i);
    close(STDIN_FILENO);
    close(STDERR_FILENO);
    posix::close_descriptors_from(kRelayRsvp + 1);
    // It needs no rights of root's, and removes a file by a path that the user can change.
    if (user_)
      std::ignore = setgroups(1, &user_->gid) == 0 && setgid(user_->gid) == 0 && setuid(user_->uid) == 0;
  }

  // False once nobody has the program's end open.
  bool read_output() {
    std::array<char, 16 << 10> buffer;
    const ssize_t count = posix::retrying([&] { return read(kRelayProgram, buffer.data(), buffer.size()); });
    if (count < 0 && errno == EAGAIN) return true;
    ring_.is_closed = count <= 0;
    if (count <= 0) return false;
    ring_.append({buffer.data(), static_cast<std::size_t>(count)});
    if (ring_.end() <= kMostFiledBytes && filed_until_ >= ring_.start())
      filed_until_ = write_ring_from(filed_until_, ring_, kRelayFile);
    return true;
  }

  void show_the_rest() {
    if (write_ring_from(ring_.next_to_show(), ring_, STDOUT_FILENO) < ring_.end()) ring_.has_unshown = true;
    ring_.shown_until = ring_.end();
  }

  // The end of the output matters most, so it is appended even after the file's limit.
  void complete_file() {
    if (filed_until_ < ring_.start()) {
      write_count(kRelayFile, "\n[rsvp: ", ring_.start() - filed_until_,
                  " bytes of output are dropped here]\n");
      dropped_ += ring_.start() - filed_until_;
      filed_until_ = ring_.start();
    }
    dropped_ += ring_.end() - write_ring_from(filed_until_, ring_, kRelayFile);
    filed_until_ = ring_.end();
  }

  void print_file_notice() const {
    const auto print = [&](std::string_view before, std::string_view after) {
      for (const std::string_view part : {before, std::string_view(printable_path_), after})
        write_whole(STDOUT_FILENO, part);
    };
    if (dropped_ > 0) {
      write_count(STDOUT_FILENO, "\nrsvp: the program wrote more than can be kept: ", dropped_,
                  " bytes are dropped");
      print(", and the rest is in ", "; redirect its output to keep all\n");
    } else if (ring_.has_unshown) {
      print("\nrsvp: the program wrote too much to show; all of it is in ", "\n");
    }
    if (terminal_ends_with_rsvp_ && !ring_.is_closed)
      print("rsvp: sudo closes this terminal now, so the program's output goes on in ", "\n");
  }

  [[noreturn]] void finish() {
    if (ring_.has_unshown || ring_.shown_until < ring_.end()) {
      complete_file();
    } else {
      unlink(path_.c_str());
    }
    _exit(0);
  }

  OutputRing& ring_;
  std::string path_;
  std::string printable_path_;
  std::optional<InvokingUser> user_ = invoking_user();
  bool terminal_ends_with_rsvp_;
  std::uint64_t filed_until_ = 0;
  std::uint64_t dropped_ = 0;  // bytes that the file lacks
};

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
  OutputRelay relay(*ring_, path, terminal_ends_with_rsvp());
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
  // The relay may have overtaken the copy.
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
