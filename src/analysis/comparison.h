#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/profile.h"

namespace rsvp {

// A profile that others are compared with: of an earlier moment, or of a recording.
struct PinnedProfile {
  std::string label;  // "pinned at 12.4 s", or the file's name
  Snapshot snapshot;
  Query query;  // only its time and threads count; the rest follows the profile that it is compared with
};

// Of a share, from 0 to 1.
struct Change {
  double before = 0;
  double now = 0;
  bool is_noise = true;  // chance in sampling could explain it

  double difference() const { return now - before; }
};

struct FunctionChange {
  FunctionId function;  // of the newer snapshot; none if it is on none of its stacks
  std::string name;
  std::string module;
  Change self;
  Change total;
};

// Functions are matched by name and module, so the two may come from different builds.
struct Comparison {
  std::string label;
  Tally baseline_total;
  Tally baseline_for_noise;
  std::vector<FunctionChange> functions;  // the greatest change of own share first, and noise last
  std::unordered_map<FunctionId, std::size_t> index_of;
  CallTree baseline_tree;  // in the newer snapshot's functions; those that it lacks are none
};

Comparison compare(const Snapshot& snapshot, const Query& query, const Profile& profile,
                   const PinnedProfile& pinned);

// The profile's total, with no more samples than stacks were taken: one may stand for thousands of page
// faults.
Tally total_for_noise(const Profile& profile);

// Both totals are from total_for_noise().
Change change_between(const Tally& before, const Tally& before_total, const Tally& now,
                      const Tally& now_total);

// The change of each node's total, by NodeId. Both trees are in the same functions and made in the same way.
std::vector<Change> node_changes(const CallTree& before, const Tally& before_total, const CallTree& now,
                                 const Tally& now_total);

}  // namespace rsvp
