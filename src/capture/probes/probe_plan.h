#pragma once

#include <map>
#include <set>
#include <span>

#include "platform/sources/call_probes.h"

namespace rsvp {

struct PlannedProbe {
  ProbeSite site;
  ProbeKind kind = ProbeKind::Breakpoint;

  bool operator==(const PlannedProbe&) const = default;
};

using PlannedProbes = std::map<Address, PlannedProbe>;

// Allocates the few available probes, in the order in which they are requested.
class ProbePlan {
 public:
  // Probes that are `placed` stay as they are if they can, since a change may miss a call.
  ProbePlan(ProbeCapacity capacity, const PlannedProbes& placed, const std::set<Address>& refused_uprobes)
      : capacity_(capacity), placed_(placed), refused_uprobes_(refused_uprobes) {}

  // No probe is possible at all.
  bool is_refused() const { return capacity() == 0 && probes_.empty(); }

  std::size_t capacity() const { return capacity_.breakpoints + capacity_.uprobes; }

  // False if it does not fit.
  bool add(const ProbeSite& site, ProbeKind preferred);
  // Adds each as its preferred kind. Those that do not fit take turns on one breakpoint.
  void add_taking_turns(std::span<const PlannedProbe> requests, std::size_t turn);

  const PlannedProbes& probes() const { return probes_; }

 private:
  bool add_as(const ProbeSite& site, ProbeKind kind);

  ProbeCapacity capacity_;
  const PlannedProbes& placed_;
  const std::set<Address>& refused_uprobes_;
  PlannedProbes probes_;
};

}  // namespace rsvp
