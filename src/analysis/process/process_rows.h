#pragma once

#include <string>
#include <vector>

#include "analysis/profile/profile.h"

// The processes of a snapshot, with their part of a profile. The rows point into the snapshot.
namespace rsvp {

// Of one process, or of several together.
struct ProcessFigures {
  Tally tally;
  ProcessUsage usage;
  double load = 0;  // share of one core, just now
  std::uint64_t count = 0;
  std::uint64_t alive = 0;
  bool awaits_reading = false;  // it has only just started, which does not make a sum an estimate
};

struct ProcessRow {
  const ProcessRecord* process = nullptr;
  ProcessFigures figures;
};

struct ProcessGroup {
  std::string name;
  ProcessFigures figures;
  std::vector<ProcessRow> members;  // the heaviest first, but a pool last

  // Null if it has several.
  const ProcessRecord* lone_process() const { return figures.count == 1 ? members.front().process : nullptr; }
};

// Those that the query includes, in the order in which they were found.
std::vector<ProcessRow> process_rows(const Snapshot& snapshot, const Query& query, const Profile& profile);

// The heaviest first.
std::vector<ProcessGroup> grouped_by_name(const std::vector<ProcessRow>& rows);

struct ProcessCount {
  std::uint64_t all = 0;
  std::uint64_t alive = 0;
};
ProcessCount count_processes(const Snapshot& snapshot);

}  // namespace rsvp
