#pragma once

#include <string>
#include <string_view>

#include "formats/html/markup.h"
#include "formats/report_findings.h"
#include "formats/report_table.h"
#include "formats/report_wording.h"

// What the files that write the HTML report share. They compute and format every figure, and the page's
// script only displays them. A `style` is a class in the style sheets.
namespace rsvp::html {

std::string short_name(std::string_view name);
std::string short_full_name(const Function& function);
// Unnamed code is marked.
Markup function_name(const Snapshot& snapshot, FunctionId function);

// "samples" or "faults".
std::string count_heading(const Report& report);
// "16.7 ms".
std::string length_text(Duration length);
// "grown", "shrunk" or "noise".
std::string_view style_of(const Change& change);

Markup bar(double share, std::string_view style = "");
// A percentage with its bar.
Markup share_with_bar(double share, std::string_view style = "");
// A large figure, for a <dl class='tiles'>.
Markup tile(std::string_view label, std::string_view value, std::string_view detail,
            std::string_view style = "");
Markup key(std::string_view style, std::string_view meaning);
Markup note(std::string_view text);
// Nothing if all are listed.
Markup left_out(std::size_t all, std::size_t listed, std::string_view noun);

// The innermost call first.
Markup stack_list(const Snapshot& snapshot, StackId stack, std::size_t most);

// A critical path: drawn with a lane for each thread, then listed by steps that open to their stacks.
// Steps that are shorter than `least` are summed up.
Markup path_view(const Snapshot& snapshot, const Episode& episode, Duration least);

// A row with the episode's time and cause, which opens to its path.
Markup episode_row(const Snapshot& snapshot, const Episode& episode, const Cause& cause, bool is_open,
                   const std::string& remark = {});

// page/page.html with its style and script in place. cmake/embed_page.cmake defines it.
std::string_view page_template();

struct Section {
  std::string_view id;
  std::string_view title;
  std::string remark;
  Markup body;  // empty if there is nothing to say
};

Section table_section(const ReportTable& table);
Markup findings_list(const std::vector<ReportFinding>& findings);
// The whole page. Sections without a body are left out.
std::string page_of(std::string_view title, const std::vector<Section>& sections);

Section summary_section(const Report& report);
Section incident_section(const Report& report);
Section failure_section(const Report& report);
Section locks_section(const Report& report);
Section open_section(const Report& report);
Section run_path_section(const Report& report);
Section graphs_section(const Report& report);
Section changes_section(const Report& report);
Section flame_section(const Report& report);
Section functions_section(const Report& report);
Section hitches_section(const Report& report);
Section frames_section(const Report& report);
Section transactions_section(const Report& report);
Section waits_section(const Report& report);
Section processes_section(const Report& report);
Section threads_section(const Report& report);
Section modules_section(const Report& report);

}  // namespace rsvp::html
