#include "formats/change_report.h"

#include <fmt/core.h>

#include "analysis/wording/change_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/report_wording.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostVerdictRows = 12;
constexpr std::size_t kMostChangedFunctions = 40;
constexpr std::size_t kMostNoisyFunctions = 5;
constexpr std::size_t kChangedNameWidth = 100;

bool has_empty_side(const Report& report) {
  return report.comparison->baseline_total.samples == 0 || report.profile.total.samples == 0;
}

}  // namespace

std::vector<ReportFinding> change_findings(const Report& report) {
  const Comparison& comparison = *report.comparison;
  ReportFinding verdict{"Verdict", "changes", verdict_text(comparison) + '.'};
  for (const std::string& sentence : cause_sentences(comparison.verdict)) verdict.text += ' ' + sentence;
  std::vector<FigureChange> figures = comparison.verdict.figures;
  if (figures.size() > kMostVerdictRows)
    std::ranges::stable_partition(figures, [](const FigureChange& each) { return !each.change.is_noise; });
  for (const FigureChange& figure : at_most(kMostVerdictRows, figures)) {
    verdict.rows.push_back(
        {percent_change_text(figure.change),
         fmt::format("{}: {}{}", label_of(figure, comparison.unit), from_to_text(figure.change),
                     figure.change.is_noise ? ""
                     : figure.is_better()   ? ", better"
                                            : ", worse")});
  }
  if (has_empty_side(report)) return {verdict};
  const std::string inferred = inferred_work_text(comparison.unit);
  return {
      verdict,
      {"Change", "changes", changed_functions_text(comparison) + (inferred.empty() ? "" : ' ' + inferred)}};
}

ReportTable changes_table(const Report& report) {
  using Kind = ReportTable::Column::Kind;
  const Comparison& comparison = *report.comparison;
  const Measure& measure = report.query.measure();
  ReportTable table{
      "changes",
      "Change",
      fmt::format("from {} ({}), in {}{}; ~ marks a change within noise", printable(comparison.label),
                  counted_units(report, comparison.baseline_total.samples),
                  measure.is_time() ? std::string("time") : fmt::format("{}s", measure.noun),
                  comparison.per_text()),
      {{"own"},
       {"was"},
       {"change"},
       {"total"},
       {"was"},
       {"change"},
       {"function", Kind::Name},
       {"module", Kind::Module}}};
  if (has_empty_side(report)) {
    table.notes = {"One of the two profiles is empty."};
    return table;
  }
  std::size_t noisy = 0;
  std::size_t wrappers = 0;
  for (const FunctionChange& row : comparison.functions) {
    const bool is_noise = row.self.is_noise && row.total.is_noise;
    wrappers += row.is_wrapper ? 1 : 0;
    if (row.is_wrapper || table.rows.size() == kMostChangedFunctions ||
        (is_noise && noisy++ >= kMostNoisyFunctions))
      continue;
    std::vector<ReportTable::Cell>& cells = table.rows.emplace_back();
    for (const Change& change : {row.self, row.total}) {
      cells.insert(cells.end(), {{quantity_text(change.now, change.quantity)},
                                 {quantity_text(change.before, change.quantity)},
                                 {marked_difference_text(change), change}});
    }
    cells.insert(cells.end(), {{keep_end(row.name, kChangedNameWidth)}, {row.module}});
  }
  if (comparison.changed == 0) table.notes.emplace_back("No change stands out from the noise.");
  if (comparison.changed > kMostChangedFunctions)
    table.notes.push_back(fmt::format("The JSON report has {} that changed.",
                                      counted(comparison.changed - kMostChangedFunctions, "more function")));
  if (wrappers > 0)
    table.notes.push_back(
        fmt::format("Left out: {} whose total changed only with these.", counted(wrappers, "caller")));
  return table;
}

}  // namespace rsvp
