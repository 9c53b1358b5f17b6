#include "ui/functions/profile_notes.h"

#include <algorithm>

#include "analysis/wording/change_wording.h"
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

// The figures that have changed come first. Of the others, only the first few are worth their room.
std::vector<ProfileNote> comparison_notes(const Comparison& comparison) {
  constexpr std::size_t kShownFigures = 5;
  std::vector<FigureChange> figures = comparison.verdict.figures;
  std::erase_if(figures, [](const FigureChange& each) {
    return each.change.is_noise && (each.figure == FigureChange::Figure::FrameMedian ||
                                    each.figure == FigureChange::Figure::CallMedian);
  });
  std::ranges::stable_partition(figures, [](const FigureChange& each) { return !each.change.is_noise; });
  std::string verdict = verdict_text(comparison);
  for (std::size_t i = 0; i < std::min(figures.size(), kShownFigures); ++i) {
    const bool is_first_noise = i > 0 && figures[i].change.is_noise && !figures[i - 1].change.is_noise;
    verdict += i == 0 ? ": " : is_first_noise ? ". Within noise: " : ", ";
    verdict += label_of(figures[i], comparison.unit) + ' ' + from_to_text(figures[i].change);
  }
  std::vector<ProfileNote> notes;
  if (!figures.empty()) notes.push_back({verdict + '.', NoteWeight::Finding});
  for (std::string& sentence : cause_sentences(comparison.verdict))
    notes.push_back({std::move(sentence), NoteWeight::Finding});
  if (comparison.changed > 0) notes.push_back({changed_functions_text(comparison), NoteWeight::Finding});
  if (comparison.unit.inferred_speed) notes.push_back({inferred_work_text(comparison.unit)});
  return notes;
}

}  // namespace rsvp::ui
