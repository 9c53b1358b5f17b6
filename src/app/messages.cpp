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

ProgressLine::ProgressLine() : is_visible_(isatty(STDERR_FILENO) == 1) {}

ProgressLine::~ProgressLine() {
  show("");
}

void ProgressLine::show(std::string_view text) const {
  if (!is_visible_ || is_in_background()) return;
  // A line that wraps cannot be rewritten.
  winsize size{};
  const std::size_t width =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1U : 79;
  std::fputs((kClearLine + keep_start(text, width)).c_str(), stderr);
}

}  // namespace rsvp
