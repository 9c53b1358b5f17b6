#pragma once

#include <list>
#include <vector>

#include "analysis/history/history.h"
#include "app/cli/command_line.h"
#include "app/outputs/recorder.h"

namespace rsvp {

// All that -o asks for: recordings, written as the run goes, and reports, written at its end.
class Outputs {
 public:
  // Throws Error if one cannot be opened. No file loses its contents yet.
  Outputs(const std::vector<OutputChoice>& choices, const FrameRules& rules, CommandLines command_lines);
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;

  // For the history that the reports are made from.
  const HistoryLimits& limits() const { return limits_; }

  void record(const Events& events);
  void start_writing();
  bool is_behind() const;
  bool have_all_failed() const;

  // Tells the user what was written and what to be wary of. False, having said why, if something failed.
  bool finish(const Report& report);

 private:
  struct ReportFile {
    OutputChoice choice;
    OutputFile file;
  };

  void write(ReportFile& output, const Report& report) const;

  std::vector<ReportFile> reports_;
  HistoryLimits limits_ = kWholeRunLimits;
  std::list<Recorder> recorders_;
};

}  // namespace rsvp
