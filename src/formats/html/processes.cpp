#include "analysis/wording/wording.h"
#include "formats/html/parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kProcessGroupRows = 100;
constexpr std::size_t kRowsInProcessGroup = 50;

// Rows are grids and not a table's, so that a group can be a <details> and unfold without a script.
Markup process_cells(const Report& report, const std::string& name, const ProcessRecord* process,
                     const ProcessFigures& figures, const std::string& state) {
  const UsageTexts usage = usage_texts(figures.usage);
  const bool has_pid = process != nullptr && process->target.pid;
  Markup cells(
      "<span class='who'>{}</span><span class='number faint'>{}</span><span class='number'>{}</span>{}",
      short_name(name), has_pid ? std::to_string(process->target.pid.value) : "",
      count_text(report, figures.tally), share_with_bar(figures.tally.share_of(report.profile.total)));
  for (const std::string& text : {usage.cpu_time, usage.peak, usage.read, usage.written})
    cells.add("<span class='number'>{}</span>", text.empty() ? "-" : text);
  cells.add("<span class='state faint'>{}</span>", state);
  if (process != nullptr && !process->command_line.empty())
    cells.add("<span class='command faint'>{}</span>", process->command_line);
  return cells;
}

Markup process_group(const Report& report, const ProcessGroup& group) {
  const Markup cells = process_cells(report, process_group_name(group), group.lone_process(), group.figures,
                                     process_state_text(group));
  if (group.lone_process() != nullptr) return Markup("<div class='process'>{}</div>\n", cells);
  Markup members;
  std::uint64_t listed = 0;
  for (const auto& [process, figures] : at_most(kRowsInProcessGroup, group.members)) {
    const std::string name = figures.count > 1 ? count_text(figures.count) + " earlier ones" : process->name;
    members.add("<div class='process'>{}</div>\n",
                process_cells(report, name, process, figures, process_state_text(*process)));
    listed += figures.count;
  }
  if (listed < group.figures.count)
    members += note(fmt::format("This page leaves out {} of this name. The JSON report has them.",
                                counted_processes(group.figures.count - listed)));
  return Markup("<details><summary class='process'>{}</summary>\n{}</details>\n", cells, members);
}

}  // namespace

Section processes_section(const Report& report) {
  const std::vector<ProcessGroup> all = listed_processes(report);
  if (all.empty()) return {};
  const std::span<const ProcessGroup> groups = at_most(kProcessGroupRows, all);
  Markup rows(
      "<div class='process headings'><span class='who'>name</span><span class='number'>pid</span>"
      "<span class='number'>{}</span><span>share</span><span class='number'>CPU time</span>"
      "<span class='number'>peak</span><span class='number'>read</span><span class='number'>written</span>"
      "<span class='state'>state</span></div>\n",
      count_heading(report));
  for (const ProcessGroup& group : groups) rows += process_group(report, group);
  Markup body("<div class='processes'>\n{}</div>\n", rows);
  body += left_out(all.size(), kProcessGroupRows, "more name");
  for (const std::string& text : process_notes(report, groups)) body += note(text);
  return {"processes", "Processes", "grouped by name", body};
}

}  // namespace rsvp::html
