#include "formats/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/warnings.h"

namespace rsvp {

Report::Report(Snapshot of, Query asked, SourceReader source_reader)
    : snapshot(std::move(of)),
      query(std::move(asked)),
      profile(make_profile(snapshot, query)),
      hitches(HitchExplainer().explain_all(snapshot)),
      warnings(warnings_for(snapshot, profile)),
      read_source(std::move(source_reader)) {
  // A report is about a stretch of time, not about its last moment.
  snapshot.sampling.threads_on_ptrace = snapshot.most_threads_on_ptrace;
  std::ranges::move(unmatched_names(snapshot, query), std::back_inserter(warnings));
}

std::string unit_text(const Report& report) {
  const Mode mode = report.query.mode;
  const std::string_view measure = mode == Mode::Wait ? "waiting" : "running or waiting";
  return fmt::format("{:.3g} ms of {}", to_milliseconds(report.snapshot.sampling.period),
                     mode == Mode::Cpu ? "CPU time" : measure);
}

std::string address_text(const Snapshot& snapshot, LocationId id) {
  const Location& location = snapshot[id];
  if (!location.module) return snapshot[location.frames.front().function].name;
  return fmt::format("{}:{:#x}", snapshot[location.module].name, location.address.value);
}

std::vector<std::string> addresses_of(const Snapshot& snapshot, StackId stack) {
  std::vector<std::string> addresses;
  for (const LocationId id : locations_of(snapshot.stacks, stack))
    addresses.push_back(address_text(snapshot, id));
  return addresses;
}

}  // namespace rsvp
