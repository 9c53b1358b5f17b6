#pragma once

#include <list>
#include <memory>
#include <vector>

#include "analysis/history/history.h"
#include "app/cli/command_line.h"
#include "app/outputs/recorder.h"

namespace rsvp {

class TraceLog;

// Without a window, times matter only until hitches and transactions have been traced. A recording is read
// with the same limits, so that it gives the same figures.
inline constexpr HistoryLimits kWholeRunLimits{
    .samples = 65'536, .stack_rows = 400'000, .switches = 150'000, .waits = 4096, .fold_old_samples = true};

// All that -o asks for: recordings, written as the run goes, and reports, written at its end.
class Outputs {
 public:
  // Throws Error if one cannot be opened. No file loses its contents yet.
  Outputs(const std::vector<OutputChoice>& choices, const FrameRules& rules);
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  void record(const Events& events);
  void start_writing();
  bool is_behind() const;
  // Then there is no point in going on.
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
  std::unique_ptr<TraceLog> trace_log_;  // only if a trace is asked for
  std::list<Recorder> recorders_;
};

}  // namespace rsvp
