#pragma once

#include "analysis/profile/profile.h"

namespace rsvp {

template <class Visit>
void for_each_episode(const Snapshot& snapshot, Visit visit) {
  for (const Hitch& hitch : snapshot.frames.hitches) visit(*hitch.episode);
  for (const TransactionKind& kind : snapshot.transactions) {
    for (const auto& episode : kind.kept) visit(*episode);
    for (const OpenTransaction& open : kind.open) visit(*open.episode);
  }
  if (snapshot.picked) visit(*snapshot.picked->episode);
  if (snapshot.failure && snapshot.failure->episode) visit(*snapshot.failure->episode);
}

// A hitch, a kept transaction or the failure. Null if it is no longer kept.
const Episode* find_episode(const Snapshot& snapshot, EpisodeId id);

// Sums the samples, waits or faults that a query selects into the profile's stacks, threads and totals.
void select_time(const Snapshot& snapshot, const Query& query, Profile& profile);

// For a snapshot that is asked about its whole run again and again, so that only this reads every sample.
void sum_samples(Snapshot& snapshot);

struct ThreadStackTally {
  ThreadId thread;  // none for page faults that were not sampled
  StackId stack;
  Tally tally;
  BlockSums blocks;
};

// The profile's stacks, split by thread. In order of thread, then stack.
std::vector<ThreadStackTally> select_by_thread_and_stack(const Snapshot& snapshot, const Query& query);

}  // namespace rsvp
