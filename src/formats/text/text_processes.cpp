#include <algorithm>

#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/text/text_parts.h"

namespace rsvp {
namespace {

constexpr std::size_t kListedProcessNames = 32;
constexpr std::size_t kListedNamesakes = 3;
constexpr std::size_t kListedCommandLength = 160;

}  // namespace

void write_processes(TextPage& page, const Report& report) {
  const std::vector<ProcessGroup> all = listed_processes(report);
  if (all.empty()) return;
  const std::span<const ProcessGroup> groups = at_most(kListedProcessNames, all);
  std::size_t width = 16;
  for (const ProcessGroup& group : groups) width = std::max(width, text_length(process_group_name(group)));

  constexpr std::string_view kRow = "  {:>9} {:>7} {:>8}  {:<{}}  {:>9} {:>8} {:>8} {:>8}  {}";
  const auto row = [&](const ProcessFigures& figures, const ProcessRecord* process, const std::string& name,
                       const std::string& state) {
    const UsageTexts usage = usage_texts(figures.usage);
    const auto cell = [](const std::string& text) { return text.empty() ? "-" : text; };
    page.line(kRow, count_text(report, figures.tally),
              percent_text(figures.tally.share_of(report.profile.total)),
              process != nullptr ? std::to_string(process->target.pid.value) : "", name, width,
              cell(usage.cpu_time), cell(usage.peak), cell(usage.read), cell(usage.written), state);
    if (process != nullptr && !process->command_line.empty())
      page.line("{:32}{}", "", keep_ends(process->command_line, kListedCommandLength));
  };
  page.line("\nProcesses");
  page.line(kRow, fmt::format("{}s", report.query.measure().short_noun), "share", "pid", "name", width,
            "CPU time", "peak", "read", "written", "state");
  for (const ProcessGroup& group : groups) {
    row(group.figures, group.lone_process(), process_group_name(group), process_state_text(group));
    if (group.lone_process() != nullptr) continue;
    for (const auto& [process, figures] : at_most(kListedNamesakes, group.members)) {
      if (figures.count == 1 && figures.tally.share_of(report.profile.total) >= 0.01)
        row(figures, process, "  " + process->name, process_state_text(*process));
    }
  }
  std::uint64_t others = 0;
  for (const ProcessGroup& group : std::span(all).subspan(groups.size())) others += group.figures.count;
  if (others > 0) page.line("  and {} of other names", counted_processes(others));
  for (const std::string& note : process_notes(report, groups)) page.line("  {}", note);
}

}  // namespace rsvp
