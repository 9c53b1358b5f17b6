#include "platform/system.h"

namespace rsvp {

System own_system() {
  return System::Linux;
}

SystemAbilities system_abilities() {
  return {.has_perf_events = true, .has_memory_files = true, .root_opens_deleted_files = true};
}

// /proc lists the threads of any process.
std::optional<std::string> lost_sight_of(const Process& /*process*/) {
  return std::nullopt;
}

}  // namespace rsvp
