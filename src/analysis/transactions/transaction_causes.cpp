#include "analysis/transactions/transaction_causes.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/frames/frame_figures.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"

namespace rsvp {
namespace {

std::string where_time_went(const Snapshot& snapshot, const Episode& episode) {
  const auto doing = [&](PathStep step) {
    step.pieces = 1;
    step.ended_by = {};
    return step_text(snapshot, step) +
           (step.thread == episode.thread ? "" : " on " + thread_name(snapshot, step.thread, episode.thread));
  };
  const PathStep& main = episode.path[main_step_of(episode)];
  if (main.length() >= episode.length() * 9 / 10) return doing(main);
  std::string text = fmt::format("{} of that {}", duration_text(main.length()), doing(main));
  const PathStep& last = episode.path.back();
  if (&last != &main && last.state == Activity::Waiting && last.pieces == 1 &&
      last.length() >= episode.length() / 10)
    text += fmt::format(", and the last {} {}", duration_text(last.length()), doing(last));
  return text;
}

}  // namespace

Cause explain(const Snapshot& snapshot, const TransactionKind& kind, const Episode& episode) {
  return explain(snapshot, episode, median_of(kind), *kind.ordinary,
                 {.is_only_one = kind.source == TransactionSource::Startup});
}

std::vector<OutlierGroup> outlier_groups(const Snapshot& snapshot, const TransactionKind& kind,
                                         const TransactionSummary& summary) {
  std::vector<OutlierGroup> groups;
  for (const auto& episode : summary.outliers) {
    Cause cause = explain(snapshot, kind, *episode);
    auto group = std::ranges::find(groups, cause.group, &OutlierGroup::name);
    if (group == groups.end()) group = groups.insert(groups.end(), {cause.group});
    group->cost += std::max(Duration{}, episode->length() - summary.median);
    group->members.push_back({episode, std::move(cause)});
  }
  std::ranges::stable_sort(groups, std::greater{}, &OutlierGroup::cost);
  return groups;
}

std::string outliers_text(const TransactionSummary& summary) {
  if (summary.outlier_count == 0) return "No outliers; the slowest";
  std::string text = counted(summary.outlier_count, "outlier");
  if (summary.outliers.size() < summary.outlier_count)
    text += fmt::format("; the causes cover {} of them, mostly the slowest", summary.outliers.size());
  return text;
}

std::string cost_text(const OutlierGroup& group) {
  return fmt::format("{} lost {} to {}", counted(group.members.size(), "outlier"), duration_text(group.cost),
                     group.name);
}

std::string varying_text(const Snapshot& snapshot, const VaryingStep& varying) {
  const ShapeStep& step = varying.step;
  return fmt::format("{:.0f}% of the variance in length comes from {}, {}", varying.share * 100, step.thread,
                     step_text(snapshot, {.state = step.state, .stack = step.stack, .kind = step.kind}));
}

std::string unfinished_text(const TransactionKind& kind) {
  if (kind.unfinished <= kind.open_and_unfinished) return {};
  return count_text(kind.unfinished - kind.open_and_unfinished) +
         (kind.source == TransactionSource::Input ? " with no frame" : " with no end seen");
}

std::string title_of(const TransactionKind& kind) {
  if (!kind.is_automatic()) return "Transaction " + kind.name;
  return (kind.source == TransactionSource::Socket ? "Requests to " : "Turns of the ") + kind.name;
}

std::string handler_text(const Snapshot& snapshot, const Handler& handler) {
  return fmt::format("{}: {}{}, median {} ms, p99 {} ms", group_name(snapshot, handler.function),
                     counted(handler.lengths.count(), "request"),
                     handler.inferred > 0 ? fmt::format(" ({} inferred)", count_text(handler.inferred)) : "",
                     milliseconds_text(handler.lengths.quantile(0.5)),
                     milliseconds_text(handler.lengths.quantile(0.99)));
}

std::string_view name_of(Untimed reason) {
  constexpr std::array<std::string_view, kUntimedCount> kNames{
      "pipelined or multiplexed", "streamed or sent unasked", "unanswered or sent with a pause",
      "not seen to arrive"};
  return kNames.at(static_cast<std::size_t>(reason));
}

std::string untimed_text(const TransactionKind& kind) {
  std::string text;
  for (std::size_t i = 0; i < kUntimedCount; ++i) {
    if (kind.untimed.at(i) == 0) continue;
    text += fmt::format("{}{} {}", text.empty() ? "not timed: " : ", ", count_text(kind.untimed.at(i)),
                        name_of(static_cast<Untimed>(i)));
  }
  return text;
}

std::string counts_text(const TransactionKind& kind, const TransactionSummary& summary) {
  std::string text = count_text(summary.count) + " finished";
  if (kind.open_count > 0) text += fmt::format(", {} still open", count_text(kind.open_count));
  if (const std::string others = unfinished_text(kind); !others.empty()) text += ", " + others;
  if (const std::string others = untimed_text(kind); !others.empty()) text += "; " + others;
  return text;
}

std::string age_text(const OpenTransaction& open) {
  return (open.began_earlier ? "at least " : "") + duration_text(open.age);
}

std::string one_of(const TransactionKind& kind) {
  if (!kind.is_automatic()) return kind.name;
  return (kind.source == TransactionSource::Socket ? "A request to " : "A turn of the ") + kind.name;
}

std::string open_text(const Snapshot& snapshot, const TransactionKind& kind, const OpenTransaction& open) {
  return fmt::format("{} {} open for {} on thread {}", one_of(kind), snapshot.exit ? "had been" : "has been",
                     age_text(open), thread_name(snapshot, open.thread));
}

Cause explain(const Snapshot& snapshot, const TransactionKind& kind, const OpenTransaction& open) {
  if (open.episode->path.empty()) {
    return {.sentence = "its thread has gone on to later ones, so it is pending elsewhere or lacks its end",
            .group = "an unknown cause"};
  }
  // The usual sentence compares a length with the median, and this one has no length yet.
  Cause cause = explain(snapshot, *open.episode, median_of(kind), *kind.ordinary);
  cause.sentence = where_time_went(snapshot, *open.episode);
  cause.stack = open.stack;
  return cause;
}

std::size_t main_step_of(const Episode& episode) {
  const auto step = std::ranges::max_element(episode.path, {}, [&](const PathStep& each) {
    return std::pair(each.state != Activity::Runnable && each.length() >= episode.length() / 5,
                     each.length());
  });
  return static_cast<std::size_t>(step - episode.path.begin());
}

}  // namespace rsvp
