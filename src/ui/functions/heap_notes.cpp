#include "ui/functions/heap_notes.h"

#include "analysis/wording/heap_wording.h"

namespace rsvp::ui {

std::vector<HeapNote> heap_notes(const Snapshot& snapshot, const Query& query) {
  constexpr std::size_t kShownGrowths = 2;
  if (!query.measure().is_of_blocks || !snapshot.heap.watch.is_on() || query.until ||
      query.scope.kind != Scope::Kind::Everything)
    return {};
  if (query.mode == Mode::Allocations) {
    const std::optional<HeapChurn> churn = heap_churn(snapshot);
    return {{allocated_text(snapshot) + (churn ? ' ' + churn_text(snapshot, *churn) : "")}};
  }
  std::vector<HeapNote> notes;
  for (const HeapGrowth& growth : heap_growth(snapshot, query)) {
    if (notes.size() < kShownGrowths) notes.push_back({growth_text(snapshot, growth), true});
  }
  notes.push_back({held_text(snapshot)});
  return notes;
}

}  // namespace rsvp::ui
