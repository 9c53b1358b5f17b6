#include "analysis/process/process_rows.h"

#include <algorithm>
#include <unordered_map>

namespace rsvp {
namespace {

// An active process is read every 100 ms, and an idle one not at all.
constexpr Duration kIdleAfterReading = std::chrono::milliseconds(350);

ProcessFigures figures_of(const ProcessRecord& process, Tally tally, Timestamp now) {
  return {.tally = tally,
          .usage = process.usage,
          .load = now - process.read_at < kIdleAfterReading ? process.load : 0,
          .count = process.pooled,
          .alive = process.exit ? 0U : 1U};
}

void add_figures(ProcessFigures& sum, const ProcessFigures& more) {
  sum.tally += more.tally;
  sum.usage.add(more.usage);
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
