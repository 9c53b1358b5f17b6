#pragma once

#include <string>
#include <vector>

#include "analysis/history/history.h"
#include "formats/report.h"

namespace rsvp {

struct Trace {
  std::string json;
  std::vector<std::string> notes;  // what it leaves out or infers; the file says so too
};

// With these, a trace stays small enough for a browser to open.
inline constexpr std::size_t kMostTraceStackBytes = 64U << 20U;
constexpr HistoryLimits with_trace_detail(HistoryLimits limits) {
  limits.samples = 300'000;
  limits.stack_rows = 500'000;
  limits.readings = 36'000;
  limits.switches = 400'000;
  limits.spans = 100'000;
  return limits;
}

// Trace Event JSON, as docs/reference/reports.md describes it. The report must be of a detailed snapshot.
Trace trace_report(const Report& report, std::size_t stack_bytes = kMostTraceStackBytes);

}  // namespace rsvp
