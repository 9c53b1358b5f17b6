#pragma once

#include <deque>
#include <set>
#include <vector>

#include "analysis/history/snapshot.h"
#include "model/incident.h"

namespace rsvp {

// Finds the frames, calls, requests and turns that were late, or that hang. One delay often shows in several
// of them: a slow request stalls its event loop, and holds up all that queue behind it. Those are one
// incident.
class LateEpisodes {
 public:
  struct Late {
    Incident incident;
    ThreadId thread;
    EpisodeId episode;  // none for a hang

    Timestamp end() const { return incident.begin + incident.length; }
  };

  explicit LateEpisodes(std::optional<Duration> slower_than) : slower_than_(slower_than) {}

  std::vector<Incident> find(const Snapshot& snapshot, bool is_last);
  std::vector<std::string> take_remarks() { return std::exchange(remarks_, {}); }

 private:
  Duration limit_for(Duration usual) const;
  std::optional<Duration> limit_for(const TransactionKind& kind) const;
  Duration excused_time_in(const Episode& episode) const;
  std::vector<Late> unjudged(const Snapshot& snapshot);
  void add_hangs(const Snapshot& snapshot, std::vector<Late>& late) const;

  std::optional<Duration> slower_than_;
  std::vector<std::string> remarks_;
  std::set<EpisodeId> judged_;
  std::deque<Late> reported_;  // the latest
};

}  // namespace rsvp
