#pragma once

#include "capture/markers/marker_collector.h"
#include "capture/probes/probe_collector.h"

namespace rsvp {

// One process's probes and markers, and the binaries in which both are looked for.
class CallWatcher {
 public:
  CallWatcher(ProcessContext& context, const ProbeOptions& options, bool is_launched);

  // For a launched program that is held with its libraries loaded.
  void place_probes();
  // False if there are none.
  bool note_changed_files();
  void collect();
  void finish();
  ProbeCollector& probes() { return probes_; }
  const LoadedBinaries::List& binaries() const { return binaries_.all(); }
  bool has_markers() const { return markers_.has_had_rings(); }

  // For a process that was gone before it could be watched: says what was missed.
  static void warn_of_missed_marks(ProcessContext& context);

 private:
  void collect_marks();
  void look_for_libraries();
  void note_files(const std::vector<CodeMapping>& files);

  ProcessContext& context_;
  ProbeCollector probes_;
  LoadedBinaries binaries_{context_.process, context_.session.modules};
  MarkerCollector markers_{context_};
  Timestamp look_for_libraries_until_;
};

}  // namespace rsvp
