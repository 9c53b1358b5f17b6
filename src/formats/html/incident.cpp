#include "analysis/transactions/transaction_causes.h"
#include "formats/html/parts.h"

namespace rsvp::html {

// The page may have worse delays than the one that it was written for, and they come first in their sections.
Section incident_section(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  if (!snapshot.incident) return {};
  Markup body;
  const auto is_it = [&](const Episode& episode) {
    return body.empty() && episode.begin == snapshot.incident->begin;
  };
  for (std::size_t i = 0; i < snapshot.frames.hitches.size(); ++i) {
    const Episode& episode = *snapshot.frames.hitches[i].episode;
    if (is_it(episode)) body = episode_row(snapshot, episode, report.hitches.causes[i], true);
  }
  for (const TransactionKind& kind : snapshot.transactions) {
    for (const auto& episode : kind.kept) {
      if (is_it(*episode))
        body = episode_row(snapshot, *episode, explain(snapshot, kind, *episode), true, kind.name);
    }
    for (const OpenTransaction& open : kind.open) {
      if (is_it(*open.episode))
        body = episode_row(snapshot, *open.episode, explain(snapshot, kind, open), true, kind.name);
    }
  }
  return {"incident", "Incident", "with its critical path", body};
}

}  // namespace rsvp::html
