#include <array>

#include "base/text.h"
#include "formats/html/parts.h"

namespace rsvp {
namespace html {
namespace {

// In the order of the page.
constexpr std::array kSections{summary_section,   failure_section,   locks_section,   open_section,
                               run_path_section,  graphs_section,    changes_section, flame_section,
                               functions_section, hitches_section,   frames_section,  transactions_section,
                               waits_section,     processes_section, threads_section, modules_section};

Markup body_of(const Report& report, std::string_view program) {
  Markup links;
  Markup sections;
  for (const auto make : kSections) {
    const Section section = make(report);
    if (section.body.empty()) continue;
    links.add("<a href='#{}'>{}</a>", section.id, section.title);
    sections.add("<section id='{}'>\n<header><h2>{}</h2><p>{}</p></header>\n{}</section>\n", section.id,
                 section.title, section.remark, section.body);
  }
  return Markup("<header id='top'><h1><b>rsvp</b> {}</h1><nav>{}</nav></header>\n<main>\n{}</main>", program,
                links, sections);
}

void fill(std::string& page, std::string_view slot, const Markup& content) {
  page.replace(page.find(slot), slot.size(), content.source());
}

}  // namespace
}  // namespace html

std::string html_report(const Report& report) {
  const std::string_view program = file_name_of(report.snapshot.root().target.path);
  std::string page(html::page_template());
  html::fill(page, "<!--title-->", html::Markup("{} - rsvp", program));
  html::fill(page, "<!--body-->", html::body_of(report, program));
  return page;
}

}  // namespace rsvp
