#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "capture/probes/call_rate.h"
#include "capture/probes/probe_user.h"

namespace rsvp {

// The functions that the user has named. No list has a name twice.
struct ProbeOptions {
  std::string frame_function;
  std::vector<std::string> transactions;
  std::vector<std::string> inputs;

  bool names_any() const { return !frame_function.empty() || !transactions.empty() || !inputs.empty(); }
};

class AutomaticCalls;
class FrameFunction;
class NamedFunction;

// Watches calls in the target, and turns them into frames, inputs and transactions.
class ProbeCollector {
 public:
  ProbeCollector(ProcessContext& context, const ProbeOptions& options);
  ~ProbeCollector();

  void note_binaries(const LoadedBinaries::Changes& changes);
  // It outranks every other source. An empty name takes the choice back.
  void choose_frame_function(const std::string& name);
  // Sends all calls up to now, and then moves the probes to where they are wanted.
  void collect();
  // Call instead of the last collect().
  void finish();

  // Whether a named function has got a probe since the last call. It may be one that is called all the time,
  // and would then stall the target until the next collect.
  bool take_need_for_early_collect() { return std::exchange(needs_early_collect_, false); }

 private:
  std::vector<NamedFunction*> named() const;
  std::vector<ProbeUser*> users() const;
  void send_calls();
  bool admit(const ProbeRecord& record);
  void load(LoadedBinaries::List binaries);
  void unload(const SharedBinary& binary);
  void check_mappings();
  bool place_probes(Timestamp now);
  bool place(const PlannedProbe& probe);

  ProcessContext& context_;
  std::unique_ptr<CallProbes> probes_;
  LoadedBinaries::List binaries_;  // the program first
  LoadedBinaries::List unmapped_;  // though not reported as unloaded

  // In the order in which they get probes.
  std::unique_ptr<FrameFunction> chosen_;
  std::vector<std::unique_ptr<NamedFunction>> from_options_;
  std::unique_ptr<AutomaticCalls> automatic_;

  PlannedProbes placed_;
  std::set<Address> refused_uprobes_;
  std::map<Address, CallRate> rates_;
  std::set<std::string> problems_;
  std::optional<Timestamp> warn_of_missing_at_;
  bool needs_early_collect_ = false;
};

}  // namespace rsvp
