#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "platform/clock.h"
#include "platform/posix/execution.h"
#include "platform/posix/extensions.h"
#include "platform/process/launch.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostToolOutputBytes = 256U << 20U;

// Nothing if the time is up first.
std::optional<std::string> read_to_end(const Descriptor& stream, Timestamp deadline) {
  std::string text;
  std::array<char, 16 << 10> buffer;
  for (Timestamp now = monotonic_now(); now < deadline && text.size() < kMostToolOutputBytes;
       now = monotonic_now()) {
    const auto timeout = std::min<Duration>(deadline - now, std::chrono::minutes(1));
    pollfd input{.fd = stream.get(), .events = POLLIN};
    if (poll(&input, 1, static_cast<int>(to_milliseconds(timeout)) + 1) <= 0) continue;
    const ssize_t count = posix::retrying([&] { return read(stream.get(), buffer.data(), buffer.size()); });
    if (count <= 0) return text;
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return std::nullopt;
}

// A tool can close its output and go on.
bool succeeds_by(Pid tool, Timestamp deadline) {
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(tool.value, &status, WNOHANG)) == 0 && monotonic_now() < deadline)
    poll(nullptr, 0, 1);
  if (ended != 0) return ended > 0 && status == 0;
  kill(tool.value, SIGKILL);
  posix::retrying([&] { return waitpid(tool.value, &status, 0); });
  return false;
}

}  // namespace

std::optional<std::string> output_of(const std::vector<std::string>& command, Duration timeout) try {
  auto [ours, theirs] = posix::socket_pair();
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  if (!ours || !nothing) return std::nullopt;
  const Timestamp deadline = monotonic_now() + timeout;
  const auto [tool, channel] = posix::fork_waiting(
      {command.front(), command, invoking_user(), {nothing.get(), theirs.get(), nothing.get()}});
  theirs = {};
  posix::let_exec(channel);
  auto output = read_to_end(ours, deadline);
  return succeeds_by(tool, output ? deadline : Timestamp{}) ? std::move(output) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace rsvp
