#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>

#include "formats/report_findings.h"
#include "formats/report_table.h"
#include "formats/report_wording.h"

// What the files that write the text report share.
namespace rsvp {

class TextPage {
 public:
  template <class... Values>
  void line(fmt::format_string<Values...> pattern, Values&&... values) {
    text_ += fmt::format(pattern, std::forward<Values>(values)...);
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += '\n';
  }

  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

// The time of a range, or of a picked episode or step.
struct ChosenTime {
  Timestamp after;
  Timestamp until;
};
std::optional<ChosenTime> chosen_time(const Report& report);

// "  at 4.27 s  71 ms (expected 16.7): ...", with an optional remark.
void write_cause(TextPage& page, const Snapshot& snapshot, const Episode& episode, const Cause& cause,
                 const std::string& remark = {});
// A row for each step that matters.
void write_path(TextPage& page, const Snapshot& snapshot, const Episode& episode, bool even_one_step = false);
// The innermost call first, each with its line.
void write_stack(TextPage& page, const Snapshot& snapshot, StackId stack, std::string_view indent,
                 std::size_t most = 30);

// Each writes nothing if it has nothing to say.
void write_scope(TextPage& page, const Report& report);  // the pick or the range
void write_findings(TextPage& page, const std::vector<ReportFinding>& findings);
void write_table(TextPage& page, const ReportTable& table);
void write_failure(TextPage& page, const Snapshot& snapshot);
void write_deadlocks(TextPage& page, const Snapshot& snapshot, bool with_stacks = true);
void write_contention(TextPage& page, const Snapshot& snapshot);
void write_frames(TextPage& page, const Report& report);
void write_processes(TextPage& page, const Report& report);
void write_open_transactions(TextPage& page, const Snapshot& snapshot);
void write_run_path(TextPage& page, const Snapshot& snapshot);
void write_transactions(TextPage& page, const Snapshot& snapshot);
void write_waits(TextPage& page, const Report& report);

}  // namespace rsvp
