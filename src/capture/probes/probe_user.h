#pragma once

#include <memory>

#include "capture/probes/probe_plan.h"
#include "capture/process/loaded_binaries.h"
#include "capture/process/process_context.h"

namespace rsvp {

using SharedBinary = std::shared_ptr<const LoadedBinary>;

// One purpose for which calls are watched. Each sees all records, and picks its own by address.
class ProbeUser {
 public:
  virtual ~ProbeUser() = default;

  virtual void load(const SharedBinary& binary) = 0;
  virtual void unload(const SharedBinary& binary) = 0;

  // Asks anew for all the probes that it wants.
  virtual void plan(ProbePlan& plan, Timestamp now) = 0;
  // Asks for optional probes, after all users have planned.
  virtual void plan_extras(ProbePlan& /*plan*/) {}
  virtual void handle(const ProbeRecord& record) = 0;
  // The user must not ask for this address again.
  virtual void drop_too_frequent(const ProbeRecord& hit) = 0;

 protected:
  explicit ProbeUser(ProcessContext& context) : context_(context) {}

  ThreadId thread_of(const ProbeRecord& hit) { return context_.threads.identify(hit.time, hit.tid); }

  ProcessContext& context_;
  FrameSourceSelector& frames_ = context_.frames;
};

// For an address at which an instruction is known to start.
inline ProbeSite site_in(const LoadedBinary& binary, Address address) {
  return {address, binary.mapping.range.contains(address) ? std::optional(binary.mapping) : std::nullopt};
}

inline const char* name_of(ProbeKind kind) {
  return kind == ProbeKind::Uprobe ? "uprobe" : "breakpoint";
}

inline bool ends_probe(const ProbeRecord& record) {
  return record.type == ProbeRecord::Type::Removed || record.type == ProbeRecord::Type::Expired;
}

}  // namespace rsvp
