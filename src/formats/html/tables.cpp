// The sections that are one table each.
#include <algorithm>

#include "analysis/wording/wording.h"
#include "formats/change_report.h"
#include "formats/html/parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kThreadRows = 32;
constexpr std::size_t kModuleRows = 500;

std::string_view column_style(const ReportTable::Column& column) {
  constexpr auto kStyles = std::to_array<std::string_view>({"number", "word faint", "module", "rest name"});
  return kStyles.at(static_cast<std::size_t>(column.kind));
}

}  // namespace

Section changes_section(const Report& report) {
  if (!report.comparison) return {};
  Section section = table_section(changes_table(report));
  section.id = "changes";
  section.title = "Changes";
  return section;
}

Section table_section(const ReportTable& table) {
  Markup rows;
  if (!table.rows.empty()) rows.add("<tr>");
  for (const ReportTable::Column& column :
       table.rows.empty() ? std::vector<ReportTable::Column>() : table.columns)
    rows.add("<th class='{}'>{}", column_style(column), column.heading);
  for (const std::vector<ReportTable::Cell>& row : table.rows) {
    rows.add("\n<tr>");
    for (std::size_t i = 0; i < row.size(); ++i) {
      rows.add("<td class='{}{}'>{}", column_style(table.columns[i]),
               row[i].change ? fmt::format(" change {}", style_of(*row[i].change)) : "", row[i].text);
    }
  }
  Markup body = rows.empty() ? Markup() : Markup("<table class='{}'>{}\n</table>\n", table.id, rows);
  for (const std::string& text : table.notes) body += note(text);
  return {table.id, table.title, table.remark, body};
}

Section waits_section(const Report& report) {
  if (!report.query.measure().has_waits) return {};
  Markup rows;
  for (const auto& [time, name] : wait_rows(report.profile.waits)) {
    rows.add("<tr><td class='number'>{}<td>{}<td class='rest'>{}\n", duration_text(time),
             share_with_bar(Tally{0, time}.share_of(report.profile.total), "waiting"), name);
  }
  Markup body = rows.empty() ? note("No waits were seen.") : Markup("<table>{}</table>\n", rows);
  for (const std::string& text : wait_notes(report)) body += note(text);
  return {"waits", "Waits", tracing_text(report.snapshot.waits.tracing), body};
}

Section threads_section(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const std::vector<ThreadRow> threads = listed_threads(report);
  if (threads.empty()) return {};
  const bool has_processes = snapshot.has_several_processes();
  Markup rows;
  for (const auto& [thread, tally] : at_most(kThreadRows, threads)) {
    rows.add(
        "<tr><td class='number'>{}<td>{}<td class='number faint'>{}<td class='thread'>{}{}<td "
        "class='faint'>{}<td class='rest'>",
        count_text(report, tally), share_with_bar(tally.share_of(report.profile.total)),
        thread.tid ? std::to_string(thread.tid.value) : "", thread_row_name(thread),
        has_processes ? Markup("<td class='place'>{}", process_of_thread_row(snapshot, thread)) : Markup(),
        name_of(thread.state));
    const ThreadPlace place = place_of(snapshot, thread);
    if (place.function) rows += function_name(snapshot, place.function);
    if (place.caller) rows.add("<i>, called by</i> {}", function_name(snapshot, place.caller));
  }
  return {"threads", "Threads", "",
          Markup("<table class='threads'><tr><th class='number'>{}<th>share<th "
                 "class='number'>tid<th class='thread'>name{}<th>state<th class='rest'>last "
                 "seen in\n{}</table>\n{}",
                 count_heading(report), has_processes ? Markup("<th class='thread'>process") : Markup(), rows,
                 left_out(threads_after(kThreadRows, threads), 0, "more thread"))};
}

Section modules_section(const Report& report) {
  const auto& modules = report.snapshot.modules;
  if (modules.empty()) return {};
  Markup rows;
  for (std::size_t i = 0; i < std::min(modules.size(), kModuleRows); ++i)
    rows.add("<tr><td class='faint'>{}<td class='rest'>{}\n", modules[i].build_id, modules[i].path);
  return {
      "modules", "Modules", "with the build ids that find their debug symbols",
      Markup("<details><summary>{}</summary><table class='modules'><tr><th>build id<th "
             "class='rest'>path\n{}</table>\n{}</details>\n",
             counted(modules.size(), "module"), rows, left_out(modules.size(), kModuleRows, "more module"))};
}

}  // namespace rsvp::html
