#pragma once

#include "analysis/runs/slow_runs.h"
#include "formats/report_findings.h"
#include "formats/report_table.h"

namespace rsvp {

// What a report on several recordings is written from.
struct RunsReport {
  RunsReport(RunSet of, std::vector<std::string> not_read, std::size_t not_counted)
      : runs(std::move(of)),
        slow(slow_runs(runs.rows())),
        unread(std::move(not_read)),
        duplicates(not_counted) {}

  // Fills in `checks`, from the figures of the JSON report.
  void check(const std::vector<Check>& conditions);

  RunSet runs;
  SlowRuns slow;
  std::vector<std::string> unread;  // why, for each file that is missing from the figures in whole or in part
  std::size_t duplicates;           // files that are copies of others
  std::vector<CheckResult> checks;
};

// What the text and the HTML report share.
std::string title_of(const RunsReport& report);
std::vector<ReportFinding> findings_of(const RunsReport& report);
std::vector<std::string> notes_of(const RunsReport& report);
std::vector<ReportTable> tables_of(const RunsReport& report);

std::string text_runs_report(const RunsReport& report);
std::string json_runs_report(const RunsReport& report);
std::string html_runs_report(const RunsReport& report);

}  // namespace rsvp
