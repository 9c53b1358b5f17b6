#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/profile/profile.h"

namespace rsvp {

// A profile that others are compared with: of an earlier moment, or of a recording.
struct PinnedProfile {
  std::string label;  // "pinned at 12.4 s", or the file's name
  Snapshot snapshot;
  Query query;  // only its time and threads are used; the rest comes from the other profile's query
  bool follows_threads = false;  // so do the threads, matched by name, as another run needs
};

// Of a share, from 0 to 1.
struct Change {
  double before = 0;
  double now = 0;
  bool is_noise = true;  // sampling error could explain it

  double difference() const { return now - before; }
};

// In percentage points: "+4.2", "-0.3", "0.0".
std::string difference_text(const Change& change);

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
  std::vector<FunctionChange> functions;  // changes of own share, then of total, then noise; greatest first
  std::unordered_map<FunctionId, std::size_t> index_of;
  CallTree baseline_tree;  // in the newer snapshot's functions; those that it lacks are none

  Query baseline_query;
  std::shared_ptr<const Profile> baseline;  // its result, in the pinned snapshot's ids

  // Null if the function is on no stack of the newer profile.
  const FunctionChange* change_of(FunctionId function) const;
};

// `earlier` is null, or a comparison with the same pinned profile, whose query then need not run again.
Comparison compare(const Snapshot& snapshot, const Query& query, const Profile& profile,
                   const PinnedProfile& pinned, const Comparison* earlier = nullptr);

// The profile's total, but counting stacks, since one may stand for thousands of page faults.
Tally total_for_noise(const Profile& profile);

// Both totals are from total_for_noise().
Change change_between(const Tally& before, const Tally& before_total, const Tally& now,
                      const Tally& now_total);

// The change of each node's total, by NodeId. Both trees are in the same functions and made in the same way.
std::vector<Change> node_changes(const CallTree& before, const Tally& before_total, const CallTree& now,
                                 const Tally& now_total);

}  // namespace rsvp
