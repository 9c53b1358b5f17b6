#pragma once

#include <sstream>

#include "system/support/probing.h"

namespace rsvp::test {

// tests/targets/inspect/watch_and_pause.cpp, attached to a target that is waiting in meet_test().
class Watcher {
 public:
  Watcher(const std::string& sampler, Child& waiting, const ChildSetup& setup, const Command& options = {})
      : process_(Command{target("watch_and_pause"), sampler, ready_pid(waiting)} + options, setup) {
    wait_for_rounds();
  }

  Child& process() { return process_; }

  std::size_t count(const std::string& line_start) const {
    std::size_t count = 0;
    std::istringstream lines(process_.output());
    for (std::string line; std::getline(lines, line);) count += line.starts_with(line_start) ? 1 : 0;
    return count;
  }

  void wait_for_rounds(std::size_t rounds = 2) const {
    const std::size_t enough = count("caught_up") + rounds;
    EXPECT_TRUE(eventually([&] { return count("caught_up") >= enough; })) << process_.errors();
  }

  // Once it has ended. Negative if it has no such figure.
  double figure(const std::string& name) const {
    const std::string output = process_.output();
    const std::size_t at = output.find("\n" + name + " ");
    return at == std::string::npos ? -1 : std::stod(output.substr(at + name.size() + 2));
  }

 private:
  static std::string ready_pid(Child& waiting) {
    EXPECT_EQ(waiting.read_line(), "ready");
    return waiting.pid_text();
  }

  Child process_;
};

}  // namespace rsvp::test
