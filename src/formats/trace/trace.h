#pragma once

#include <string>
#include <vector>

#include "formats/report.h"
#include "formats/trace/trace_log.h"

namespace rsvp {

struct Trace {
  std::string json;
  std::vector<std::string> notes;  // what it leaves out or infers; the file says so too
};

// Trace Event JSON, as docs/reports.md describes it. The log has seen the same events as the report's
// history.
Trace trace_report(const Report& report, const TraceLog& log);

}  // namespace rsvp
