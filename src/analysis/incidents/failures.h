#pragma once

#include "analysis/history/snapshot.h"
#include "model/incident.h"

// Crashes and deadlocks as incidents.
namespace rsvp {

bool has_crashed(const Snapshot& snapshot, const ProcessRecord& process);
Incident crash_incident(const Snapshot& snapshot, const ProcessRecord& process);
Incident deadlock_incident(const Snapshot& snapshot, const Deadlock& deadlock);

}  // namespace rsvp
