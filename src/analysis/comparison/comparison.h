#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/comparison/verdict.h"
#include "analysis/profile/profile.h"

namespace rsvp {

// A profile that others are compared with: of an earlier moment, or of a recording.
struct PinnedProfile {
  std::string label;  // "pinned at 12.4 s", or the file's name
  Snapshot snapshot;
  Query query;  // only its time and threads are used; the rest comes from the other profile's query
  bool follows_threads = false;  // so do the threads, matched by name, as another run needs
};

struct FunctionChange {
  FunctionId function;  // of the newer snapshot; none if it is on none of its stacks
  std::string name;
  std::string full_name;
  std::string module;
  FunctionTally before;
  FunctionTally now;
  Change self;
  Change total;
  bool is_wrapper = false;  // its total has changed only because that of a callee has
};

// Functions are matched by name and module, so the two may come from different builds.
struct Comparison {
  std::string label;
  Tally baseline_total;
  WorkUnit unit;
  ChangeScale scale;
  Verdict verdict;
  // Changes of their own code, then of totals, then wrappers, then noise; the greatest first.
  std::vector<FunctionChange> functions;
  std::size_t changed = 0;  // how many of the first stand out from the noise, not counting wrappers
  std::unordered_map<FunctionId, std::size_t> index_of;
  CallTree baseline_tree;  // in the newer snapshot's functions; those that it lacks are none
  std::unordered_set<FunctionId> unchanged_in_own_unit;  // see own_units.h

  Query baseline_query;
  std::shared_ptr<const Profile> baseline;  // its result, in the pinned snapshot's ids
  ProfiledWork baseline_work;
  ProfiledWork work;

  // " per frame", to follow a function's amount. The bytes that are held are not for each unit of work.
  std::string per_text() const {
    if (baseline_query.mode == Mode::Heap) return "";
    return unit.inferred_speed ? " for a second's work" : rsvp::per_text(unit);
  }
  // Null if the function is on no stack of the newer profile.
  const FunctionChange* change_of(FunctionId function) const;
  // Of any part of a function's time.
  Change change_in(FunctionId function, const Tally& before, const Tally& now) const;
  // Of each node's total, by NodeId. Both trees are in the same functions and made in the same way.
  std::vector<Change> node_changes(const CallTree& before, const CallTree& now) const;
};

// `earlier` is null, or a comparison with the same pinned profile, whose query then need not run again.
Comparison compare(const Snapshot& snapshot, const Query& query, const Profile& profile,
                   const PinnedProfile& pinned, const Comparison* earlier = nullptr);

}  // namespace rsvp
