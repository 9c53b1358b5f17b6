#include "analysis/wording/process_wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp {

std::string counted_processes(std::uint64_t count) {
  return count_text(count) + (count == 1 ? " process" : " processes");
}

std::string process_title(const ProcessRecord& process) {
  return process.pooled > 1 ? fmt::format("{} ({})", process.name, counted_processes(process.pooled))
                            : fmt::format("{} (PID {})", process.name, process.target.pid.value);
}

std::string chosen_process_text(const Snapshot& snapshot, const std::string& name_or_pid) {
  const auto process = std::ranges::find_if(snapshot.processes, [&](const ProcessRecord& each) {
    return each.target.pid && std::to_string(each.target.pid.value) == name_or_pid;
  });
  return process == snapshot.processes.end() ? printable(name_or_pid) : process_title(*process);
}

std::string thread_and_process_name(const Snapshot& snapshot, ThreadId thread) {
  const ProcessRecord* process = snapshot.find_process_of(thread);
  if (process == nullptr || !snapshot.has_several_processes()) return thread_name(snapshot, thread);
  return bare_thread_name(snapshot, thread) + " of " + process_title(*process);
}

std::string process_state_text(const ProcessRecord& process) {
  if (!process.exit) return "alive";
  return process.pooled > 1 ? "ended" : exit_text(*process.exit);
}

std::string process_state_text(const ProcessGroup& group) {
  if (const ProcessRecord* process = group.lone_process()) return process_state_text(*process);
  const ProcessFigures& figures = group.figures;
  if (figures.alive == 0) return "all ended";
  if (figures.alive == figures.count) return "all alive";
  return fmt::format("{} alive, {} ended", count_text(figures.alive),
                     count_text(figures.count - figures.alive));
}

UsageTexts usage_texts(const ProcessUsage& usage) {
  const auto size = [](std::uint64_t bytes) { return bytes_text(static_cast<double>(bytes)); };
  UsageTexts texts;
  if (usage.cpu_time) texts.cpu_time = (usage.is_estimated ? "~" : "") + duration_text(*usage.cpu_time);
  if (usage.resident_bytes > 0) texts.resident = size(usage.resident_bytes);
  if (usage.peak_resident_bytes > 0) texts.peak = size(usage.peak_resident_bytes);
  if (const std::optional<IoCounters>& io = usage.io) {
    const std::string mark = usage.is_estimated || usage.lacks_some_io ? "~" : "";
    texts.read = mark + size(io->is_disk_only ? io->disk_read_bytes : io->read_bytes);
    texts.written = mark + size(io->is_disk_only ? io->disk_written_bytes : io->written_bytes);
  }
  return texts;
}

}  // namespace rsvp
