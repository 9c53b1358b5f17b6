#include <array>

#include "base/text.h"
#include "formats/html/parts.h"
#include "formats/runs_report.h"

namespace rsvp {
namespace html {
namespace {

// In the order of the page.
constexpr std::array kSections{summary_section,      incident_section,  failure_section,   locks_section,
                               open_section,         run_path_section,  graphs_section,    changes_section,
                               flame_section,        functions_section, hitches_section,   frames_section,
                               transactions_section, waits_section,     processes_section, threads_section,
                               modules_section};

void fill(std::string& page, std::string_view slot, const Markup& content) {
  page.replace(page.find(slot), slot.size(), content.source());
}

}  // namespace

std::string page_of(std::string_view title, const std::vector<Section>& sections) {
  Markup links;
  Markup bodies;
  for (const Section& section : sections) {
    if (section.body.empty()) continue;
    links.add("<a href='#{}'>{}</a>", section.id, section.title);
    bodies.add("<section id='{}'>\n<header><h2>{}</h2><p>{}</p></header>\n{}</section>\n", section.id,
               section.title, section.remark, section.body);
  }
  std::string page(page_template());
  fill(page, "<!--title-->", Markup("{} - rsvp", title));
  fill(page, "<!--body-->",
       Markup("<header id='top'><h1><b>rsvp</b> {}</h1><nav>{}</nav></header>\n<main>\n{}</main>", title,
              links, bodies));
  return page;
}

}  // namespace html

std::string html_report(const Report& report) {
  std::vector<html::Section> sections;
  sections.reserve(html::kSections.size());
  for (const auto make : html::kSections) sections.push_back(make(report));
  return html::page_of(file_name_of(report.snapshot.root().target.path), sections);
}

std::string html_runs_report(const RunsReport& report) {
  html::Markup summary = html::findings_list(findings_of(report));
  for (const std::string& text : notes_of(report)) summary += html::note(text);
  for (const std::string& text : report.unread)
    summary.add("<p class='alert'><b>Warning:</b> {}</p>\n", text);
  std::vector<html::Section> sections{{"summary", "Summary", "", summary}};
  for (const ReportTable& table : tables_of(report)) sections.push_back(html::table_section(table));
  return html::page_of(title_of(report), sections);
}

}  // namespace rsvp
