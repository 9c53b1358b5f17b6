#include "analysis/wording/change_wording.h"

#include <fmt/ranges.h>

#include <cmath>

#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kNamedCauses = 3;
constexpr std::size_t kNamedChanges = 3;
constexpr std::size_t kChangedNameLength = 60;

}  // namespace

std::string verdict_text(const Comparison& comparison) {
  const std::string label = printable(comparison.label);
  switch (comparison.verdict.kind) {
    case Verdict::Kind::Better:
      return "Better than " + label;
    case Verdict::Kind::Worse:
      return "Worse than " + label;
    case Verdict::Kind::Mixed:
      return "Partly better and partly worse than " + label;
    case Verdict::Kind::Same:
      break;
  }
  return comparison.verdict.figures.empty() ? "Compared with " + label
                                            : "No overall figure differs from " + label + " beyond noise";
}

std::string label_of(const FigureChange& figure, const WorkUnit& unit) {
  const std::string calls = keep_end(figure.calls, kChangedNameLength);
  switch (figure.figure) {
    case FigureChange::Figure::Fps:
      return "fps";
    case FigureChange::Figure::FrameMedian:
      return "median frame";
    case FigureChange::Figure::FrameP99:
      return "p99 frame";
    case FigureChange::Figure::Drops:
      return "dropped frames a minute";
    case FigureChange::Figure::CallMedian:
      return figure.source == TransactionSource::Startup ? calls : "median latency of " + calls;
    case FigureChange::Figure::CallP99:
      return "p99 latency of " + calls;
    case FigureChange::Figure::Length:
      return "length of the run";
    case FigureChange::Figure::Cpu:
      return "CPU time" + per_text(unit);
    case FigureChange::Figure::Memory:
      break;
  }
  return "peak memory";
}

std::string from_to_text(const Change& change) {
  return fmt::format("{} to {}", quantity_text(change.before, change.quantity),
                     quantity_text(change.now, change.quantity));
}

std::string percent_change_text(const Change& change) {
  const std::optional<double> percent = change.percent();
  const std::string text = !percent                   ? "new"
                           : std::abs(*percent) < 0.5 ? "0%"
                                                      : fmt::format("{:+.0f}%", *percent);
  return (change.is_noise ? "~" : "") + text;
}

std::string marked_difference_text(const Change& change) {
  return (change.is_noise ? "~" : "") + difference_text(change);
}

std::vector<std::string> cause_sentences(const Verdict& verdict) {
  std::vector<std::string> sentences;
  if (!verdict.failure_now.empty()) sentences.push_back(fmt::format("This run {}.", verdict.failure_now));
  if (!verdict.failure_before.empty())
    sentences.push_back(fmt::format("The baseline {}.", verdict.failure_before));
  if (verdict.blames_machine)
    sentences.emplace_back(
        "Other programs took more of the CPUs in one run, so the changes that this explains count as noise.");
  for (const bool is_new : {false, true}) {
    std::size_t all = 0;
    std::vector<std::string> parts;
    for (const CauseChange& each : verdict.causes) {
      const LostTime& loss = each.either();
      if (each.has_come_or_gone() && (each.now.count > 0) == is_new && all++ < kNamedCauses)
        parts.push_back(fmt::format("{} ({} lost {})", loss.cause, counted(loss.count, "delay"),
                                    duration_text(loss.lost)));
    }
    if (all > parts.size()) parts.push_back(fmt::format("{} more", all - parts.size()));
    if (!parts.empty())
      sentences.push_back(
          fmt::format("{}: {}.", is_new ? "New causes of delay" : "No longer seen", fmt::join(parts, ", ")));
  }
  return sentences;
}

std::string changed_functions_text(const Comparison& comparison) {
  std::vector<std::string> parts;
  std::size_t changed = 0;
  for (const FunctionChange& row : comparison.functions) {
    if (row.self.is_noise || changed++ >= kNamedChanges) continue;
    parts.push_back(fmt::format("{} {}from {}", keep_end(row.name, kChangedNameLength),
                                parts.empty() ? "went " : "", from_to_text(row.self)));
    if (parts.size() == 1) parts.back() += comparison.per_text();
  }
  if (changed > parts.size())
    parts.push_back(fmt::format("and {} more changed", count_text(changed - parts.size())));
  if (!parts.empty()) return fmt::format("{}.", fmt::join(parts, ", "));
  if (comparison.changed == 0) return "No function changed beyond noise.";
  const FunctionChange& first = comparison.functions.front();
  return fmt::format("With what it calls, {} went from {}{}.", keep_end(first.name, kChangedNameLength),
                     from_to_text(first.total), comparison.per_text());
}

std::string inferred_work_text(const WorkUnit& unit) {
  if (!unit.inferred_speed) return {};
  return fmt::format(
      "There are no frames or requests to count. Most functions now take {:.2f} times as much of each "
      "second, and "
      "rsvp assumes that those are untouched. If they are what changed, then the others did not.",
      *unit.inferred_speed);
}

}  // namespace rsvp
