#pragma once

#include <optional>

#include "analysis/history/snapshot.h"
#include "app/cli/command_line.h"

namespace rsvp {

// The targets of a run that outlasts them. A name or a cgroup is waited for, and found again after a restart.
class WatchedTargets {
 public:
  // Throws Error for a pid that is not there, and for a name that several unrelated processes have.
  explicit WatchedTargets(const Options& options);

  // The options with only the targets that are there now. Nothing if none is, or if it is too soon to look
  // again.
  std::optional<Options> present();
  // Whether one has come, or come back, that this run does not cover.
  bool has_newcomer(const Snapshot& snapshot);
  // False if all were given by pid.
  bool can_return() const { return !names_.empty() || !options_.cgroup.empty(); }

 private:
  struct Name {
    std::string text;
    Pid pid;           // none while it is missing
    std::string told;  // why it is missing
  };

  // False if it is too soon.
  bool search(bool is_first = false);

  Options options_;
  std::vector<Name> names_;
  std::vector<std::unique_ptr<Process>> by_pid_;  // a Process notices when its pid comes to mean another
  bool has_cgroup_ = false;
  bool has_told_of_cgroup_ = false;
  Timestamp next_search_;
};

}  // namespace rsvp
