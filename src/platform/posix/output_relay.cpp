#include "platform/posix/output_relay.h"

#include <fcntl.h>
#include <grp.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <tuple>

#include "base/text.h"
#include "platform/posix/extensions.h"

namespace rsvp::posix {
namespace {

// The keeper's descriptors, besides standard output.
constexpr int kKeptProgram = 3;
constexpr int kKeptFile = 4;
constexpr int kKeptRsvp = 5;

constexpr std::uint64_t kMostFiledBytes = 64 << 20;

// Returns how much was taken.
std::size_t write_whole(int file, std::string_view bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t written = retrying([&] { return write(file, &bytes[done], bytes.size() - done); });
    pollfd room{.fd = file, .events = POLLOUT};
    if (written < 0 && errno == EAGAIN && poll_terminals({&room, 1}, -1) > 0) continue;
    if (written <= 0) break;
    done += static_cast<std::size_t>(written);
  }
  return done;
}

// Returns the place that it got to.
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

}  // namespace

OutputRelay::OutputRelay(OutputRing& ring, std::string path, bool terminal_ends_with_rsvp)
    : ring_(ring),
      path_(std::move(path)),
      printable_path_(printable(path_)),
      terminal_ends_with_rsvp_(terminal_ends_with_rsvp) {}

void OutputRelay::run(int program, int file, int rsvp) {
  stand_alone({program, file, rsvp});
  std::array<pollfd, 2> sources{
      {{.fd = kKeptProgram, .events = POLLIN}, {.fd = kKeptRsvp, .events = POLLIN}}};
  while (poll_terminals(sources, -1) < 0 || sources[1].revents == 0) {
    if (sources[0].revents != 0 && !keep_more()) sources[0].fd = -1;
  }
  // What was written just before the end belongs before the shell's prompt.
  const std::span<pollfd> output(sources.data(), 1);
  for (int reads = 0; reads < 64 && poll_terminals(output, 0) > 0 && keep_more();) ++reads;
  show_the_rest();
  if (ring_.has_unshown) complete_file();
  tell_of_file();
  if (ring_.is_closed) finish();

  close(kKeptRsvp);
  while (poll_terminals(output, -1) < 0 || keep_more()) {
    if (!terminal_ends_with_rsvp_) show_the_rest();
  }
  finish();
}

// Signals that are meant for rsvp or its job must not take the program's terminal away.
void OutputRelay::stand_alone(std::array<int, 3> descriptors) const {
  setsid();
  rename_own_process("output-keeper");
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGPIPE, SIGXFSZ})
    std::signal(signal, SIG_IGN);
  for (int& each : descriptors) each = fcntl(each, F_DUPFD, kKeptRsvp + 1);
  for (int i = 0; i < std::ssize(descriptors); ++i) dup2(descriptors[i], kKeptProgram + i);
  close(STDIN_FILENO);
  close(STDERR_FILENO);
  close_descriptors_from(kKeptRsvp + 1);
  // It needs no rights of root's, and removes a file by a path that the user can change.
  if (user_)
    std::ignore = setgroups(1, &user_->gid) == 0 && setgid(user_->gid) == 0 && setuid(user_->uid) == 0;
}

// False once nobody has the program's end open.
bool OutputRelay::keep_more() {
  std::array<char, 16 << 10> buffer;
  const ssize_t count = retrying([&] { return read(kKeptProgram, buffer.data(), buffer.size()); });
  if (count < 0 && errno == EAGAIN) return true;
  ring_.is_closed = count <= 0;
  if (count <= 0) return false;
  ring_.append({buffer.data(), static_cast<std::size_t>(count)});
  if (ring_.end() <= kMostFiledBytes && filed_until_ >= ring_.start())
    filed_until_ = write_ring_from(filed_until_, ring_, kKeptFile);
  return true;
}

void OutputRelay::show_the_rest() {
  if (write_ring_from(ring_.next_to_show(), ring_, STDOUT_FILENO) < ring_.end()) ring_.has_unshown = true;
  ring_.shown_until = ring_.end();
}

// The end of the output says the most, so it follows whatever the file had room for.
void OutputRelay::complete_file() {
  if (filed_until_ < ring_.start()) {
    write_count(kKeptFile, "\n[rsvp: ", ring_.start() - filed_until_, " bytes of output are dropped here]\n");
    dropped_ += ring_.start() - filed_until_;
    filed_until_ = ring_.start();
  }
  dropped_ += ring_.end() - write_ring_from(filed_until_, ring_, kKeptFile);
  filed_until_ = ring_.end();
}

void OutputRelay::tell_of_file() const {
  const auto tell = [&](std::string_view before, std::string_view after) {
    for (const std::string_view part : {before, std::string_view(printable_path_), after})
      write_whole(STDOUT_FILENO, part);
  };
  if (dropped_ > 0) {
    write_count(STDOUT_FILENO, "\nrsvp: the program wrote more than can be kept: ", dropped_,
                " bytes are dropped");
    tell(", and the rest is in ", "; redirect its output to keep all\n");
  } else if (ring_.has_unshown) {
    tell("\nrsvp: the program wrote too much to show; all of it is in ", "\n");
  }
  if (terminal_ends_with_rsvp_ && !ring_.is_closed)
    tell("rsvp: sudo closes this terminal now, so the program's output goes on in ", "\n");
}

void OutputRelay::finish() {
  if (ring_.has_unshown || ring_.shown_until < ring_.end()) {
    complete_file();
  } else {
    unlink(path_.c_str());
  }
  _exit(0);
}

}  // namespace rsvp::posix
