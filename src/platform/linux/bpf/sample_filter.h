#pragma once

#include "platform/linux/perf/event_sets.h"

namespace rsvp {

// A BPF program with which an event on a CPU samples one process only, before any stack is copied. Empty
// where the kernel refuses it, or would number processes differently.
Descriptor load_sample_filter(Pid pid);

// An event with that filter on each CPU, disabled. Nothing on failure, with errno set.
std::optional<EventSet> open_filtered(const CpuRings& rings, perf_event_attr attributes,
                                      const Descriptor& filter);

}  // namespace rsvp
