#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "capture/session/capture.h"
#include "system/support/profiling.h"

namespace rsvp::test {

// Runs capture in this process on a program that waits in meet_test(), and checks and keeps its waits.
class WaitLog {
 public:
  struct Wait {
    std::string thread;
    Timestamp began;
    std::optional<Switch> end;
    std::string waker;  // a name, "interrupt" or "unknown"
    std::optional<WaitSeen> seen;
    std::string stack;  // ";root;...;leaf;"
  };
  struct Failure {
    std::string thread;
    std::string stack;
    bool inferred = false;
  };
  struct Story {
    std::vector<Wait> waits;
    std::map<std::string, std::string> creators;
    std::map<Activity, int> switches;
    std::vector<WaitTracing> tracing;
    std::vector<std::string> warnings;
    std::vector<Failure> failures;
    int rounds = 0;

    // The last one whose stack has this function.
    std::optional<Wait> wait_in(const std::string& function) const;
  };

  // Returns once the program is being watched.
  WaitLog(const std::string& sampler, const Command& command);

  Child& program() { return program_; }
  Story story();
  // Once all that has happened so far is in it.
  Story caught_up();
  // Once the program has died, and all has been named.
  Story finish();

 private:
  void take(const Events& events);

  Child program_;
  Process process_;
  std::mutex mutex_;
  Events events_;
  Capture capture_;
};

// For checks that change the limits of their process.
void in_own_process(const std::function<void()>& checks);
// Runs the checks in a child process that has given up root. They get the path of a copy of the program.
void as_ordinary_user(const std::string& program, const std::function<void(const std::string&)>& checks);

}  // namespace rsvp::test
