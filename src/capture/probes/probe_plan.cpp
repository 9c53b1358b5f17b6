#include "capture/probes/probe_plan.h"

#include <algorithm>
#include <vector>

namespace rsvp {

bool ProbePlan::add(const ProbeSite& site, ProbeKind preferred) {
  if (const auto shared = probes_.find(site.address); shared != probes_.end()) {
    shared->second.site.stack_bytes = std::max(shared->second.site.stack_bytes, site.stack_bytes);
    return true;
  }
  if (const auto old = placed_.find(site.address); old != placed_.end()) preferred = old->second.kind;
  return add_as(site, preferred) ||
         add_as(site, preferred == ProbeKind::Uprobe ? ProbeKind::Breakpoint : ProbeKind::Uprobe);
}

bool ProbePlan::add_as(const ProbeSite& site, ProbeKind kind) {
  const bool is_uprobe = kind == ProbeKind::Uprobe;
  std::size_t& left = is_uprobe ? capacity_.uprobes : capacity_.breakpoints;
  if (left == 0 || (is_uprobe && (!site.mapping || refused_uprobes_.contains(site.address)))) return false;
  --left;
  const auto old = placed_.find(site.address);
  const std::size_t stack_bytes =
      std::max(site.stack_bytes, old != placed_.end() ? old->second.site.stack_bytes : 0);
  probes_[site.address] = {{site.address, is_uprobe ? site.mapping : std::nullopt, stack_bytes}, kind};
  return true;
}

// Uprobes take no turns, because closing one is slow.
void ProbePlan::add_taking_turns(std::span<const PlannedProbe> requests, std::size_t turn) {
  const std::size_t set_aside = std::min<std::size_t>(capacity_.breakpoints, 1);
  capacity_.breakpoints -= set_aside;
  std::vector<const ProbeSite*> waiting;
  for (const auto& [site, preferred] : requests) {
    if (!add(site, preferred)) waiting.push_back(&site);
  }
  capacity_.breakpoints += set_aside;
  if (!waiting.empty()) add_as(*waiting[turn % waiting.size()], ProbeKind::Breakpoint);
}

}  // namespace rsvp
