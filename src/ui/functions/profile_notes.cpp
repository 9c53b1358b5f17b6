#include "ui/functions/profile_notes.h"

#include "analysis/wording/heap_wording.h"
#include "analysis/wording/lock_wording.h"

namespace rsvp::ui {
namespace {

using NoteWeight = ProfileNote::Weight;

void add_heap_notes(const Snapshot& snapshot, const Query& query, std::vector<ProfileNote>& notes) {
  constexpr std::size_t kShownGrowths = 2;
  if (query.mode == Mode::Allocations) {
    const std::optional<HeapChurn> churn = heap_churn(snapshot);
    return notes.push_back({allocated_text(snapshot) + (churn ? ' ' + churn_text(snapshot, *churn) : "")});
  }
  const std::vector<HeapGrowth> growths = heap_growth(snapshot, query);
  for (std::size_t i = 0; i < std::min(growths.size(), kShownGrowths); ++i)
    notes.push_back({growth_text(snapshot, growths[i]), NoteWeight::Finding});
  notes.push_back({held_text(snapshot)});
}

void add_deadlock_notes(const Snapshot& snapshot, const Deadlock& deadlock, std::vector<ProfileNote>& notes) {
  constexpr std::size_t kShownWaiters = 3;
  const bool is_cut = deadlock.cycle.size() > kShownWaiters || snapshot.locks.deadlocks.size() > 1;
  notes.push_back({deadlock_title(deadlock) + ": " + deadlock_text(deadlock) +
                       (is_cut ? ". A report or --stacks lists all." : "."),
                   deadlock.is_certain ? NoteWeight::Alarm : NoteWeight::Finding});
  for (std::size_t i = 0; i < std::min(deadlock.cycle.size(), kShownWaiters); ++i)
    notes.push_back({waiter_text(snapshot, deadlock.cycle[i]) + '.', NoteWeight::Finding});
}

}  // namespace

std::vector<ProfileNote> profile_notes(const Snapshot& snapshot, const Query& query) {
  std::vector<ProfileNote> notes;
  if (!snapshot.locks.deadlocks.empty())
    add_deadlock_notes(snapshot, snapshot.locks.deadlocks.front(), notes);
  if (query.until || query.scope.kind != Scope::Kind::Everything) return notes;
  if (query.measure().is_of_blocks && snapshot.heap.watch.is_on()) add_heap_notes(snapshot, query, notes);
  if (!query.measure().has_waits) return notes;
  const std::vector<ContendedLock> locks = contended_locks(snapshot);
  if (!locks.empty() && is_much_contended(snapshot, locks.front()))
    notes.push_back({contention_sentences(snapshot, locks.front()), NoteWeight::Finding});
  return notes;
}

}  // namespace rsvp::ui
