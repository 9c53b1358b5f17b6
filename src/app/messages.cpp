#include "app/messages.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "model/text.h"

namespace rsvp {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

// A background job that writes to its terminal can be stopped for it.
bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground >= 0 && foreground != getpgrp();
}

}  // namespace

void tell_user(std::string_view message) {
  std::fputs(fmt::format("rsvp: {}\n", message).c_str(), stderr);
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
