#include "analysis/wording/path_wording.h"
#include "analysis/wording/run_path_wording.h"
#include "formats/html/parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kRunProgramRows = 12;
constexpr std::size_t kRunStepRows = 30;
constexpr std::size_t kCallsPerRunStep = 20;

Markup run_row(const Snapshot& snapshot, const RunPathRow& row, Duration whole, const std::string& remark) {
  return Markup(
      "<details class='step of-process'><summary><span class='number'>{}</span>{}<span "
      "class='thread'>{}</span><span>{} <i>{}</i></span></summary>{}</details>\n",
      run_time_text(row.length), bar(Tally{0, row.length}.share_of({0, whole}), name_of(row.activity)),
      row.name, row.doing, remark, stack_list(snapshot, row.stack, kCallsPerRunStep));
}

Markup run_article(std::string_view title, const Markup& rows, const std::string& rest) {
  return Markup("<article><header><h3>{}</h3></header>\n{}{}</article>\n", title, rows,
                rest.empty() ? Markup() : note("and " + rest));
}

}  // namespace

Section run_path_section(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const std::optional<RunPathWords> words = run_path_words(snapshot, kRunProgramRows, kRunStepRows);
  if (!words) return {};
  Markup body;
  for (const std::string& text : words->notes) body += note(text);
  Markup programs;
  for (const RunPathRow& row : words->programs) programs += run_row(snapshot, row, words->length, "");
  body += run_article("By program", programs, words->other_programs);
  Markup steps;
  for (const RunPathRow& row : words->steps) {
    const std::string when = "from " + seconds_into_run(snapshot, row.begin);
    steps += run_row(snapshot, row, words->length,
                     row.command_line.empty() ? when : when + ": " + row.command_line);
  }
  body += run_article("The longest steps, in order", steps, words->other_steps);
  return {"critical-path", "Critical path", words->summary, body};
}

}  // namespace rsvp::html
