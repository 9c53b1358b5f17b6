#pragma once

#include <csignal>
#include <string>

#include "system/support/child.h"

namespace rsvp::test {

inline bool has_program(const std::string& name) {
  return Child({"sh", "-c", "command -v \"$0\"", name}).wait() == 0;
}

// An X server of the test's own.
class VirtualDisplay {
 public:
  explicit VirtualDisplay(const std::string& size)
      : server_({"Xvfb", "-displayfd", "1", "-screen", "0", size + "x24", "-nolisten", "tcp", "-noreset"}),
        name_(":" + server_.read_line()) {}

  // Killed, it would leave its socket behind.
  ~VirtualDisplay() {
    if (kill(server_.pid(), SIGTERM) == 0) server_.wait();
  }

  const std::string& name() const { return name_; }

 private:
  Child server_;
  std::string name_;
};

}  // namespace rsvp::test
