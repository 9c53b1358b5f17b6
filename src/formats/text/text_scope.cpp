#include <algorithm>

#include "analysis/frames/frame_figures.h"
#include "analysis/history/picked_episode.h"
#include "analysis/profile/selection.h"
#include "analysis/transactions/transaction_causes.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "formats/text/text_parts.h"

namespace rsvp {
namespace {

constexpr std::size_t kHitchesInRange = 10;

struct PickWords {
  std::string title;
  std::string cause;
};

PickWords pick_words(const Report& report, const Episode& episode) {
  const Snapshot& snapshot = report.snapshot;
  const std::string at = " at " + seconds_into_run(snapshot, episode.begin);
  for (std::size_t i = 0; i < snapshot.frames.hitches.size(); ++i) {
    if (snapshot.frames.hitches[i].episode.get() == &episode)
      return {"the hitch" + at, report.hitches.causes[i].sentence};
  }
  if (const auto& picked = snapshot.picked; picked && picked->episode.get() == &episode) {
    return {
        (picked->kind ? "the transaction " + snapshot.transactions[*picked->kind].name : "the frame") + at,
        explain(snapshot, *picked).sentence};
  }
  for (const TransactionKind& kind : snapshot.transactions) {
    for (const OpenTransaction& open : kind.open) {
      if (open.episode.get() == &episode) return {"the open transaction " + kind.name + at};
    }
    if (std::ranges::none_of(kind.kept, [&](const auto& kept) { return kept.get() == &episode; })) continue;
    return {"the transaction " + kind.name + at, explain(snapshot, kind, episode).sentence};
  }
  return {"the time that led to the crash"};
}

void write_pick(TextPage& page, const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const Scope& scope = report.query.scope;
  const Episode* episode = find_episode(snapshot, scope.episode);
  if (episode == nullptr)
    return page.line("The selected hitch or transaction is no longer kept, so this profile is empty.");
  const PickWords words = pick_words(report, *episode);
  if (scope.kind == Scope::Kind::Step && scope.step < episode->path.size()) {
    const PathStep& step = episode->path[scope.step];
    return page.line("Only step {} of {}, both running and waiting: {} ms, {} {}", scope.step + 1,
                     words.title, milliseconds_text(step.length()), thread_name(snapshot, step.thread),
                     step_text(snapshot, step));
  }
  page.line("Only {}{}{}", words.title, words.cause.empty() ? "" : ": ", words.cause);
  write_path(page, snapshot, *episode);
}

void write_hitches_in_range(TextPage& page, const Report& report, const ChosenTime& range) {
  const std::vector<Hitch>& hitches = report.snapshot.frames.hitches;
  std::size_t found = 0;
  for (std::size_t i = 0; i < hitches.size(); ++i) {
    const Episode& episode = *hitches[i].episode;
    if (episode.end <= range.after || episode.begin >= range.until) continue;
    if (found == 0) page.line("Hitches in that time:");
    if (found < kHitchesInRange) write_cause(page, report.snapshot, episode, report.hitches.causes[i]);
    ++found;
  }
  if (found > kHitchesInRange) page.line("  and {} more", count_text(found - kHitchesInRange));
}

}  // namespace

std::optional<ChosenTime> chosen_time(const Report& report) {
  const Query& query = report.query;
  if (query.scope.kind == Scope::Kind::Everything && query.until)
    return ChosenTime{query.after.value_or(report.snapshot.start), *query.until};
  const Episode* episode = query.scope.episode ? find_episode(report.snapshot, query.scope.episode) : nullptr;
  if (episode == nullptr) return std::nullopt;
  // The pieces of a step that has several lie all over its episode.
  const std::size_t step = query.scope.step;
  if (query.scope.kind != Scope::Kind::Step || step >= episode->path.size() || episode->path[step].pieces > 1)
    return ChosenTime{episode->begin, episode->end};
  return ChosenTime{episode->path[step].begin, episode->path[step].end};
}

void write_scope(TextPage& page, const Report& report) {
  const Query& query = report.query;
  if (query.scope.kind == Scope::Kind::AllHitches) {
    page.line("Only the time in hitches{}{}.",
              report.hitches.are_all_kept() ? "" : ", of which the worst and the latest are kept",
              query.scope.hidden.empty()
                  ? ""
                  : ", without " + count_text(query.scope.hidden.size()) + " whose cause is hidden");
  } else if (query.scope.kind != Scope::Kind::Everything) {
    write_pick(page, report);
  } else if (const std::optional<ChosenTime> range = chosen_time(report)) {
    page.line("Only the {} from {} to {}.", duration_text(range->until - range->after),
              seconds_into_run(report.snapshot, range->after),
              seconds_into_run(report.snapshot, range->until));
    write_hitches_in_range(page, report, *range);
  }
}

}  // namespace rsvp
