#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/offered_process.h"
#include "platform/process/process_list.h"

namespace rsvp {

// Turns successive lists of processes into their use of the CPU.
class ProcessLoads {
 public:
  explicit ProcessLoads(Pid self) : self_(self) {}

  // The busiest first, without rsvp itself. A process changes its place only when its load has changed
  // clearly. In the first list, all loads are zero.
  std::vector<OfferedProcess> take(const std::vector<ListedProcess>& processes, Timestamp now);

  // The same for the system's processes. The first call takes a moment, in which it measures.
  std::vector<OfferedProcess> measure();

 private:
  struct Seen {
    Duration cpu_time{};
    double ranked_load = 0;
    std::uint64_t first_resident_bytes = 0;
  };

  Pid self_;
  std::optional<Timestamp> taken_at_;
  std::map<std::pair<Pid, std::uint64_t>, Seen> seen_;
  std::map<std::uint32_t, std::string> users_;
};

// A table of the first few, for a terminal. Each row begins with a line break.
std::string busiest_few_text(const std::vector<OfferedProcess>& processes);

}  // namespace rsvp
