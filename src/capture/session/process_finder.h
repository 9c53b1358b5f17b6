#pragma once

#include <functional>
#include <string>
#include <vector>

#include "capture/sources/sources.h"

namespace rsvp {

// Finds the target's processes by listing them: those that were there before rsvp, those that enter its
// cgroup, and those whose fork was not reported.
class ProcessFinder {
 public:
  ProcessFinder(Sources& sources, const ProcessSet& processes, std::string cgroup)
      : sources_(sources), processes_(processes), cgroup_(std::move(cgroup)) {}

  // Looks at most once in `interval`, and for at most 1% of the time. Call it before a drain and take() after
  // it, so that a process is known by its fork if that is reported.
  void look(Duration interval);

  // Offers each new process, parents first. `adopt` adds it to the set, if it can.
  void take(const std::function<void(Pid, Pid parent)>& adopt);

 private:
  struct Listed {
    Pid pid;
    Pid parent;
    bool is_in_cgroup = false;
  };

  Sources& sources_;
  const ProcessSet& processes_;
  std::string cgroup_;
  std::vector<Pid> listed_;  // at the last look, in order
  std::vector<Pid> in_cgroup_;
  std::vector<Listed> found_;
  Timestamp looked_at_;
  Duration back_off_{};
};

}  // namespace rsvp
