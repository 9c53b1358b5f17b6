#include "analysis/process/process_rows.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace rsvp {
namespace {

// An active process is read ten times a second, and an idle one not at all.
constexpr Duration kTimeToNextReading = std::chrono::milliseconds(150);

ProcessFigures figures_of(const ProcessRecord& process, Tally tally, Timestamp now) {
  const Duration idle = now - process.read_at - (process.exit ? Duration{} : kTimeToNextReading);
  ProcessFigures figures{
      .tally = tally,
      .usage = process.usage,
      .load = process.load * std::exp(-std::max(0.0, to_seconds(idle)) / kProcessLoadSeconds),
      .count = process.pooled,
      .alive = process.exit ? 0U : 1U};
  figures.awaits_reading = !process.exit && !process.usage.cpu_time && idle < Duration{};
  return figures;
}

void add_figures(ProcessFigures& sum, const ProcessFigures& more) {
  sum.tally += more.tally;
  if (sum.awaits_reading) {
    sum.usage = more.usage;
    sum.awaits_reading = more.awaits_reading;
  } else if (!more.awaits_reading) {
    sum.usage.add(more.usage);
  }
  sum.load += more.load;
  sum.count += more.count;
  sum.alive += more.alive;
}

auto heaviness(const ProcessFigures& figures) {
  return std::tuple(figures.tally.weight, figures.alive > 0, figures.usage.cpu_time);
}

}  // namespace

std::vector<ProcessRow> process_rows(const Snapshot& snapshot, const Query& query, const Profile& profile) {
  std::unordered_map<ProcessId, Tally> tallies;
  for (const ThreadTally& counted : profile.threads) {
    if (const ProcessRecord* process = snapshot.find_process_of(counted.thread))
      tallies[process->id] += counted.tally;
  }
  std::vector<ProcessRow> rows;
  for (const ProcessRecord& process : snapshot.processes) {
    // A thread that is shown alone overrides the choice of processes.
    if (includes(query, process) || tallies.contains(process.id))
      rows.push_back({&process, figures_of(process, tallies[process.id], snapshot.now)});
  }
  return rows;
}

std::vector<ProcessGroup> grouped_by_name(const std::vector<ProcessRow>& rows) {
  std::vector<ProcessGroup> groups;
  std::unordered_map<std::string_view, std::size_t> group_named;
  for (const ProcessRow& row : rows) {
    const auto [entry, is_new] = group_named.try_emplace(row.process->name, groups.size());
    if (is_new) {
      groups.push_back({row.process->name, row.figures});
    } else {
      add_figures(groups[entry->second].figures, row.figures);
    }
    groups[entry->second].members.push_back(row);
  }
  for (ProcessGroup& group : groups) {
    std::ranges::stable_sort(group.members, std::greater{}, [](const ProcessRow& row) {
      return std::pair(row.figures.count == 1, heaviness(row.figures));
    });
  }
  std::ranges::stable_sort(groups, std::greater{},
                           [](const ProcessGroup& group) { return heaviness(group.figures); });
  return groups;
}

ProcessCount count_processes(const Snapshot& snapshot) {
  ProcessCount count;
  for (const ProcessRecord& process : snapshot.processes) {
    count.all += process.pooled;
    if (!process.exit) ++count.alive;
  }
  return count;
}

}  // namespace rsvp
