#include <algorithm>

#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/text/text_parts.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostChangedFunctions = 40;
constexpr std::size_t kMostNoisyFunctions = 5;
constexpr std::size_t kChangedNameWidth = 100;

}  // namespace

void write_changes(TextPage& page, const Report& report) {
  if (!report.comparison) return;
  const Comparison& comparison = *report.comparison;
  page.line("\nChange from {} ({}), in percentage points; ~ marks a change within sampling noise",
            printable(comparison.label), counted_units(report, comparison.baseline_total.samples));
  if (comparison.baseline_total.samples == 0 || report.profile.total.samples == 0)
    return page.line("  One of the two profiles is empty.");

  auto [rows, changed] = changes_first(comparison);
  const std::size_t listed = std::min({kMostChangedFunctions, changed + kMostNoisyFunctions, rows.size()});
  if (changed == 0) page.line("  No change stands out from the noise.");

  std::size_t width = 0;
  rows.resize(listed);
  for (FunctionChange& row : rows) {
    row.name = keep_end(row.name, kChangedNameWidth);
    width = std::max({width, text_length(row.name), std::string_view("function").size()});
  }
  const auto write_row = [&](const auto&... cells) {
    page.line("  {:>7} {:>7} {:>7}  {:>7} {:>7}  {:<{}}  {}", cells...);
  };
  write_row("own", "was", "change", "total", "change", "function", width, "module");
  for (const FunctionChange& row : rows) {
    write_row(percent_text(row.self.now), percent_text(row.self.before), points_text(row.self),
              percent_text(row.total.now), points_text(row.total), row.name, width, row.module);
  }
  if (changed > listed) page.line("  and {} that changed", counted(changed - listed, "more function"));
}

}  // namespace rsvp
