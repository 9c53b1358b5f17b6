#include <algorithm>
#include <cctype>

#include "analysis/process/rates.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "formats/html/parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kSummedUpTransactions = 3;

std::string_view doubtful_if(bool condition) {
  return condition ? "doubt" : "";
}

Markup sampling_tiles(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const Profile& profile = report.profile;
  const auto part = [&](std::string_view label, const Tally& tally) {
    const double share = tally.share_of(profile.total);
    return tile(label, percent_text(share), counted_units(report, tally.samples), doubtful_if(share >= 0.01));
  };
  std::string counts = fmt::format("{}s", report.query.measure().noun);
  counts[0] = static_cast<char>(std::toupper(counts[0]));
  Markup tiles = tile(counts, count_text(profile.total.samples), stretch_text(report));
  tiles += tile("Lost samples", count_text(snapshot.cpu.lost()), "in the run",
                doubtful_if(snapshot.cpu.lost() > 0));
  tiles += part("Incomplete", profile.incomplete);
  tiles += part("Unresolved", profile.unresolved);
  return tiles;
}

Markup target_tiles(const Snapshot& snapshot) {
  Markup tiles;
  if (const auto rates = whole_run_rates(snapshot)) {
    tiles += tile("CPU", fmt::format("{:.0f}%", rates->cpu_load * 100), "of one core");
    tiles += tile("Memory", bytes_text(static_cast<double>(snapshot.root().peak_resident_bytes)), "at most");
  }
  if (!snapshot.frames.source) return tiles;
  const FrameFigures figures = whole_run_figures(snapshot.frames);
  if (figures.fps)
    tiles += tile("Frame rate", fps_text(figures.fps) + " fps", "of " + fps_text(figures.expected_fps));
  tiles += tile("Dropped frames", count_text(figures.dropped), count_text(figures.count) + " shown",
                figures.dropped > 0 ? "bad" : "");
  return tiles;
}

// The first line of each section that has a finding.
Markup findings(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  Markup rows;
  const auto add = [&](std::string_view section, std::string_view label, const std::string& text) {
    rows.add("<dt><a href='#{}'>{}</a></dt><dd>{}</dd>\n", section, label, text);
  };
  if (const auto& failure = snapshot.failure) {
    const std::string place = place_text(snapshot, failure->stack, Activity::Running);
    add("failure", "Failure",
        fmt::format("on thread {}{}{}", thread_name(snapshot, failure->thread),
                    place.empty() ? "" : ", in " + short_name(place),
                    failure->inferred ? " (inferred)" : ""));
  }
  if (report.profile.total.samples > 0 && !report.profile.functions.empty()) {
    const FunctionTally& top = report.profile.functions.front();
    add("functions", "Top function",
        fmt::format("{} in {}", percent_text(top.self.share_of(report.profile.total)),
                    short_name(snapshot[top.function].name)));
  }
  if (report.comparison && !report.comparison->functions.empty()) {
    const FunctionChange& top = report.comparison->functions.front();
    if (!top.self.is_noise)
      add("changes", "Largest change",
          fmt::format("{} points in {}", points_text(top.self), short_name(top.name)));
  }
  if (!report.hitches.groups.empty()) {
    const auto worst = std::ranges::max_element(report.hitches.groups, {}, &HitchGroup::late);
    add("hitches", "Hitches",
        fmt::format("{}, {} late in all", group_text(report.hitches, *worst), duration_text(worst->late)));
  }
  for (const TransactionKind& kind : at_most(kSummedUpTransactions, snapshot.transactions)) {
    const TransactionSummary summary = summarize(kind);
    if (summary.count == 0) continue;
    add("transactions", "Transaction",
        fmt::format("{}: median {}, longest {}, {}", kind.name, length_text(summary.median),
                    length_text(summary.longest), counted(summary.outlier_count, "outlier")));
  }
  return rows.empty() ? rows : Markup("<dl class='facts'>\n{}</dl>\n", rows);
}

}  // namespace

Section summary_section(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const Target& target = snapshot.root().target;
  Markup body("<p class='target'><b>{}</b> PID {}, {}</p>\n", target.path, target.pid.value, target.arch);
  if (snapshot.exit)
    body.add("<p class='{}'>The target {}.</p>\n", snapshot.exit->signal ? "alert bad" : "note",
             exit_text(*snapshot.exit));
  body.add("<dl class='tiles'>\n{}{}</dl>\n", sampling_tiles(report), target_tiles(snapshot));
  body += findings(report);
  for (const std::string& text : query_notes(report)) body += note(text);
  for (const Warning& warning : report.warnings)
    body.add("<p class='alert'><b>Warning:</b> {}</p>\n", text_of(warning));

  std::string remark = fmt::format("{} mode", report.query.measure().name);
  if (!report.query.measure().is_time()) remark = report.query.measure().title;
  if (report.query.measure().is_time())
    remark += fmt::format(", at {} Hz ({})", count_text(snapshot.sampling.rate_hz),
                          sampler_text(snapshot.sampling));
  return {"summary", "Summary", remark, body};
}

}  // namespace rsvp::html
