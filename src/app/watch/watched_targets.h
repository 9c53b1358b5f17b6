#pragma once

#include <optional>

#include "analysis/history/snapshot.h"
#include "app/cli/command_line.h"
#include "platform/process/process_list.h"

namespace rsvp {

// The targets of a run that outlasts them. A name or a cgroup is waited for, and found again after a restart.
class WatchedTargets {
 public:
  // Throws Error for a pid that is not there, and for a name that several unrelated processes have.
  explicit WatchedTargets(const Options& options);

  // The options with only the targets that are there now, by pid. Nothing if none is, or if it is too soon to
  // look again.
  std::optional<Options> present();
  // Whether one has come, or come back, that this run does not cover.
  bool has_newcomer(const Snapshot& snapshot);
  // For a run that rsvp itself has ended: its living processes stay targets, even if their parents are gone.
  void keep_survivors(const Snapshot& last);
  // False if all were given by pid, and have ended.
  bool is_any_left() const;

 private:
  struct Name {
    std::string text;
    std::vector<ListedProcess> found;
    bool has_told = false;  // that it is missing
  };

  void search(bool is_first = false);
  // `times` as long as while something is missing.
  bool is_search_due(int times = 1) const;

  Options options_;
  std::vector<Name> names_;
  std::vector<std::unique_ptr<Process>> by_pid_;  // a Process notices when its pid comes to mean another
  bool has_cgroup_ = false;
  bool has_told_of_cgroup_ = false;
  Timestamp searched_at_;
  Duration pause_{};
};

}  // namespace rsvp
