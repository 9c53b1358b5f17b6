#include <algorithm>

#include "base/text.h"
#include "formats/runs_report.h"
#include "formats/text/text_parts.h"

namespace rsvp {

void write_findings(TextPage& page, const std::vector<ReportFinding>& findings) {
  page.line("");
  for (const ReportFinding& finding : findings) {
    page.line("{:<10} {}", finding.label, finding.text);
    for (const auto& [figure, text] : finding.rows) page.line("{:>20}  {}", figure, text);
  }
}

void write_table(TextPage& page, const ReportTable& table) {
  if (table.rows.empty() && table.notes.empty()) return;
  page.line("\n{} {}", table.title, table.remark);
  std::vector<std::vector<ReportTable::Cell>> rows = table.rows;
  if (!rows.empty()) {
    rows.emplace(rows.begin());
    for (const ReportTable::Column& column : table.columns)
      rows.front().push_back({std::string(column.heading)});
  }
  std::vector<std::size_t> widths(table.columns.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], text_length(row[i].text));
  }
  for (const auto& row : rows) {
    std::string text;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - text_length(row[i].text), ' ');
      text += "  " + (table.columns[i].kind == ReportTable::Column::Kind::Number ? padding + row[i].text
                                                                                 : row[i].text + padding);
    }
    page.line("{}", text);
  }
  for (const std::string& note : table.notes) page.line("  {}", note);
}

std::string text_runs_report(const RunsReport& report) {
  TextPage page;
  page.line("rsvp - {}", title_of(report));
  write_findings(page, findings_of(report));
  if (!notes_of(report).empty() || !report.unread.empty()) page.line("");
  for (const std::string& note : notes_of(report)) page.line("{}", note);
  for (const std::string& text : report.unread) page.line("Warning: {}", text);
  for (const ReportTable& table : tables_of(report)) write_table(page, table);
  return page.take();
}

}  // namespace rsvp
