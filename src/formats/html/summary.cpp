#include <cctype>

#include "analysis/process/rates.h"
#include "analysis/wording/wording.h"
#include "formats/html/parts.h"
#include "formats/report_findings.h"

namespace rsvp::html {
namespace {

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
  Markup tiles = tile(counts, count_text(report, profile.total), stretch_text(report));
  tiles += tile("Lost samples", count_text(snapshot.cpu.lost()), "in the whole run",
                doubtful_if(snapshot.cpu.lost() > 0));
  tiles += part("Incomplete stacks", profile.incomplete);
  tiles += part("In unnamed code", profile.unresolved);
  return tiles;
}

Markup target_tiles(const Snapshot& snapshot) {
  Markup tiles;
  if (const auto rates = whole_run_rates(snapshot)) {
    const std::string whose = snapshot.has_several_processes() ? ", all processes" : "";
    tiles += tile("CPU" + whose, fmt::format("{:.0f}%", rates->cpu_load * 100), "of one core");
    tiles += tile("Memory" + whose, bytes_text(static_cast<double>(snapshot.totals.peak_resident_bytes)),
                  "peak resident");
  }
  if (!snapshot.frames.source) return tiles;
  const FrameFigures figures = whole_run_figures(snapshot.frames);
  if (figures.fps)
    tiles += tile("Frame rate", fps_text(figures.fps) + " fps", fps_text(figures.expected_fps) + " expected");
  tiles += tile("Dropped frames", count_text(figures.dropped), counted(figures.count, "frame") + " shown",
                figures.dropped > 0 ? "bad" : "");
  return tiles;
}

}  // namespace

Markup findings_list(const std::vector<ReportFinding>& findings) {
  Markup list;
  for (const ReportFinding& finding : findings) {
    Markup rows;
    for (const auto& [figure, text] : finding.rows)
      rows.add("<li><span>{}</span> <span>{}</span>", figure, text);
    list.add("<dt><a href='#{}'>{}</a></dt><dd>{}{}</dd>\n", finding.section, finding.label, finding.text,
             rows.empty() ? rows : Markup("<ol>{}</ol>", rows));
  }
  return Markup("<dl class='facts findings'>\n{}</dl>\n", list);
}

Section summary_section(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const Target& target = snapshot.root().target;
  Markup body("<p class='target'><b>{}</b> PID {}, {}</p>\n", target.path, target.pid.value, target.arch);
  if (snapshot.origin) body += note(origin_text(snapshot));
  if (snapshot.has_several_processes())
    body += note(fmt::format("The run covers {}.", counted_processes(count_processes(snapshot).all)));
  if (snapshot.exit)
    body.add("<p class='{}'>The target {}.</p>\n", snapshot.exit->signal ? "alert bad" : "note",
             exit_text(*snapshot.exit));
  for (const std::string& text : query_notes(report)) body += note(text);
  body += findings_list(findings_of(report));
  body.add("<dl class='tiles'>\n{}{}</dl>\n", sampling_tiles(report), target_tiles(snapshot));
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
