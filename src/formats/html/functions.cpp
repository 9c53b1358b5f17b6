#include <algorithm>
#include <set>

#include "analysis/profile/hot_lines.h"
#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/html/parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kFunctionsByOwn = 300;
constexpr std::size_t kFunctionsByTotal = 100;
constexpr std::size_t kFunctionsWithLines = 40;
constexpr std::size_t kLinesPerFunction = 10;
constexpr std::size_t kCodeLength = 160;

// Indices into the profile's functions, in their order.
std::set<std::size_t> listed_functions(const Profile& profile) {
  std::vector<std::pair<Duration, std::size_t>> by_total;
  by_total.reserve(profile.functions.size());
  std::set<std::size_t> listed;
  for (std::size_t i = 0; i < profile.functions.size(); ++i) {
    if (i < kFunctionsByOwn) listed.insert(i);
    by_total.emplace_back(-profile.functions[i].total.weight, i);
  }
  std::ranges::sort(by_total);
  for (const auto& [time, index] : at_most(kFunctionsByTotal, by_total)) listed.insert(index);
  return listed;
}

Markup hot_lines(const Report& report, FunctionId function) {
  const Snapshot& snapshot = report.snapshot;
  const std::vector<HotLine> lines = lines_with_inlined(snapshot, report.profile, function);
  if (std::ranges::none_of(lines, [](const HotLine& hot) { return static_cast<bool>(hot.file); }))
    return note(no_line_information(snapshot, function));
  Tally all;
  for (const HotLine& hot : lines) all += hot.tally;

  Markup rows;
  std::set<std::string> warnings;
  for (const HotLine& hot : at_most(kLinesPerFunction, lines)) {
    rows.add("<tr><td>{}<td class='number'>{}", share_with_bar(hot.tally.share_of(all)),
             count_text(report, hot.tally));
    if (!hot.file) {
      rows.add("<td class='faint'>no line<td>\n");
      continue;
    }
    const std::string& path = snapshot[hot.file];
    const auto source = report.read_source(path, snapshot[snapshot[hot.written_in].module]);
    if (!source->warning.empty()) warnings.insert(source->warning);
    std::string code = hot.line > 0 && hot.line <= source->lines.size() ? source->lines[hot.line - 1] : "";
    code.erase(0, code.find_first_not_of(' '));
    rows.add("<td class='place' title='{}'>{}:{}<td class='rest'><code>{}</code>\n", path, file_name_of(path),
             hot.line, keep_start(code, kCodeLength));
  }
  Markup table("<table class='lines'>{}</table>\n", rows);
  if (lines.size() > kLinesPerFunction)
    table += note("and " + counted(lines.size() - kLinesPerFunction, "more line"));
  for (const std::string& warning : warnings) table += note(warning);
  return table;
}

Markup function_row(const Report& report, std::size_t rank) {
  const Snapshot& snapshot = report.snapshot;
  const FunctionTally& row = report.profile.functions[rank];
  const double own = row.self.share_of(report.profile.total);
  const double total = row.total.share_of(report.profile.total);
  const Function& function = snapshot[row.function];
  Markup details;
  if (function.full_name != short_name(function.name))
    details.add("<p class='full-name'>{}</p>\n", short_full_name(function));
  details += note(own_and_total_text(report, row));
  if (rank < kFunctionsWithLines && row.self.samples > 0) details += hot_lines(report, row.function);
  return Markup(
      "<details data-function='{}' data-own='{:.9f}' data-total='{:.9f}'{}><summary class='row'><span "
      "class='number'>{}</span>{}{}{}"
      "<span class='module'>{}</span></summary>\n<div class='inside'>{}</div></details>\n",
      row.function.value, own, total, rank == 0 ? " open" : "", count_text(report, row.self),
      share_with_bar(own), share_with_bar(total, "cool"), function_name(snapshot, row.function),
      snapshot.module_name_of(row.function), details);
}

}  // namespace

Section functions_section(const Report& report) {
  const Profile& profile = report.profile;
  if (profile.total.samples == 0)
    return {"functions", "Functions", "", note(why_empty(report.snapshot, report.query.measure()))};
  const std::set<std::size_t> listed = listed_functions(profile);
  Markup rows;
  for (const std::size_t rank : listed) rows += function_row(report, rank);

  Markup body(
      "<div class='row heading'><span class='number'>{}</span><span data-sort='own'>own</span>"
      "<span data-sort='total'>total</span><span>function</span><span class='module'>module</span></div>\n"
      "<div class='rows'>\n{}</div>\n",
      count_heading(report), rows);
  body += left_out(profile.functions.size(), listed.size(), "more function");
  return {"functions", "Functions",
          fmt::format("own is the share in a function's own code, and total includes what it calls; the top "
                      "{} open to their hot lines",
                      kFunctionsWithLines),
          body};
}

}  // namespace rsvp::html
