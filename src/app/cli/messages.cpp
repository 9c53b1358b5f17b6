#include "app/cli/messages.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <optional>

#include "base/text.h"

namespace rsvp {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

std::mutex held_lines_mutex;
std::optional<std::string> held_lines;

// A background job that writes to its terminal can be stopped for it.
bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground >= 0 && foreground != getpgrp();
}

}  // namespace

void tell_user(std::string_view message) {
  const std::string line = fmt::format("rsvp: {}\n", message);
  const std::scoped_lock lock(held_lines_mutex);
  if (held_lines) {
    *held_lines += line;
  } else {
    std::fputs(line.c_str(), stderr);
  }
}

HeldMessages::HeldMessages() {
  const std::scoped_lock lock(held_lines_mutex);
  if (isatty(STDERR_FILENO) == 1) held_lines.emplace();
}

HeldMessages::~HeldMessages() {
  const std::scoped_lock lock(held_lines_mutex);
  if (held_lines) std::fputs(held_lines->c_str(), stderr);
  held_lines.reset();
}

ProgressLine::ProgressLine() : is_terminal_(isatty(STDERR_FILENO) == 1) {}

ProgressLine::~ProgressLine() {
  if (has_shown_ && is_visible()) std::fputs(kClearLine, stderr);
}

bool ProgressLine::is_visible() const {
  return is_terminal_ && !is_in_background();
}

void ProgressLine::show(std::string_view text) {
  if (!is_visible()) return;
  has_shown_ = true;
  // A line that wraps cannot be rewritten.
  winsize size{};
  const std::size_t width =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1U : 79;
  std::fputs((kClearLine + keep_start(fmt::format("rsvp: {}", text), width)).c_str(), stderr);
}

}  // namespace rsvp
