#pragma once

#include <optional>
#include <string>

#include "model/origin.h"
#include "model/sampling.h"
#include "platform/process/process.h"

namespace rsvp {

System own_system();

Rights own_rights();

// This machine, and the date now.
Origin own_origin();
// Empty if the system does not tell.
std::string processor_model();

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
std::optional<std::string> why_threads_are_hidden(const Process& process);

// From now on, large blocks go back to the system when they are freed. Otherwise tables that are rebuilt
// leave holes, and a long run creeps. It costs page faults, so it suits a run that makes few queries.
void return_large_blocks_when_freed();
// Gives back what the allocator holds unused, after work that took much for a moment.
void return_free_memory();

// Shows in `top`, and when rsvp profiles itself.
void name_own_thread(const char* name);

// For work that can wait, and must not take a CPU from the target.
void lower_own_thread_priority();

// Asks to run sooner after waking on a busy machine, but for no more time in all.
void wake_own_thread_promptly();

}  // namespace rsvp
