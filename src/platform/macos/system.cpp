#include "platform/system.h"

#include "platform/macos/process/process_handles.h"
#include "platform/sources/suspender.h"

namespace rsvp {

System own_system() {
  return System::MacOs;
}

SystemAbilities system_abilities() {
  return {};
}

std::optional<std::string> lost_sight_of(const Process& process) {
  return process.handles().task.is_refused() ? suspension_refusal(process) : std::nullopt;
}

}  // namespace rsvp
