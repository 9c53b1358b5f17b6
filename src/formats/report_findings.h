#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/report.h"

namespace rsvp {

// One of the few answers that the text and the HTML report open with.
struct ReportFinding {
  struct Row {
    std::string figure;  // "41.1%", "at 4.27 s"
    std::string text;
  };

  std::string_view label;
  std::string_view section;  // the id of the HTML section that has the details
  std::string text;          // whole sentences
  std::vector<Row> rows;
};

// Of the whole run. There are none unless the heap was watched.
std::vector<ReportFinding> heap_findings(const Report& report);

// Nothing without checks.
std::optional<ReportFinding> checks_finding(const std::vector<CheckResult>& checks);

// The most urgent first. A report on a range or an episode has none about the rest of the run.
std::vector<ReportFinding> findings_of(const Report& report);

}  // namespace rsvp
