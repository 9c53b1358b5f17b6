#pragma once

#include <optional>
#include <string>

#include "model/sampling.h"
#include "platform/process/process.h"

namespace rsvp {

System own_system();

// What this system has at all, whatever rsvp's rights.
struct SystemAbilities {
  bool has_perf_events = false;   // and so switches, probes and signals, and a sampler that stops no thread
  bool has_memory_files = false;  // in which a ring of marks outlives its process
  bool root_opens_deleted_files = false;
};
SystemAbilities system_abilities();

// What the sampler that suspends threads is called here.
inline std::string_view suspender_name() {
  return name_of(Sampler::Suspending, own_system());
}

// Why rsvp can no longer see the threads of a living process, with the fix; or nothing while it can.
std::optional<std::string> lost_sight_of(const Process& process);

}  // namespace rsvp
