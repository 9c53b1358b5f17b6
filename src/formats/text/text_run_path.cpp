#include <algorithm>

#include "analysis/wording/run_path_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/text/text_parts.h"

namespace rsvp {
namespace {

constexpr std::size_t kListedRunPrograms = 8;
constexpr std::size_t kListedRunSteps = 12;

// `first_column` gives what stands before a row's length.
template <class Column>
void write_run_rows(TextPage& page, const std::vector<RunPathRow>& rows, const std::string& rest,
                    Column first_column) {
  std::size_t width = 0;
  for (const RunPathRow& row : rows) width = std::max(width, text_length(row.name));
  for (const RunPathRow& row : rows) {
    page.line("  {:>12} {:>8}  {:<{}}  {}", first_column(row), run_time_text(row.length), row.name, width,
              row.doing);
    if (!row.command_line.empty()) page.line("{:27}{}", "", row.command_line);
  }
  if (!rest.empty()) page.line("{:25}and {}", "", rest);
}

}  // namespace

void write_run_path(TextPage& page, const Snapshot& snapshot) {
  const std::optional<RunPathWords> words = run_path_words(snapshot, kListedRunPrograms, kListedRunSteps);
  if (!words) return;
  page.line("\nCritical path of the run\n  {}", words->summary);
  for (const std::string& note : words->notes) page.line("  {}", note);
  page.line("\n  By program");
  write_run_rows(page, words->programs, words->other_programs, [&](const RunPathRow& row) {
    return percent_text(Tally{0, row.length}.share_of({0, words->length}));
  });
  page.line("\n  The longest steps, in order");
  write_run_rows(page, words->steps, words->other_steps,
                 [&](const RunPathRow& row) { return "at " + seconds_into_run(snapshot, row.begin); });
}

}  // namespace rsvp
