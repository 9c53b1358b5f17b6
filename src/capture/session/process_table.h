#pragma once

#include <list>
#include <memory>
#include <unordered_map>
#include <vector>

#include "capture/heap/heap_collector.h"
#include "capture/memory/fault_collector.h"
#include "capture/session/process_capture.h"
#include "capture/session/process_finder.h"
#include "capture/session/target_pause.h"
#include "capture/sockets/socket_collector.h"
#include "capture/waits/wait_collector.h"

namespace rsvp {

// The session's processes and the sources that cover them all. It adds processes as they are forked or found,
// hands each record to whom it concerns, and removes a process once its last records are in.
class ProcessTable {
 public:
  // The first target is the root. Throws Error, with the cause and cure, if one cannot be profiled.
  ProcessTable(SessionContext& session, const Process& root, const CaptureOptions& options);

  // The oldest first.
  std::list<ProcessCapture>& all() { return captures_; }
  SampleSource& source() { return *source_; }
  SampleAudit& audit() { return audit_; }
  WaitCollector& waits() { return *waits_; }
  SocketCollector& sockets() { return *sockets_; }
  FaultCollector& faults() { return *faults_; }
  // Null unless the heap is watched.
  HeapCollector* heap() { return heap_.get(); }
  // Throws Error as HeapCollector does.
  void watch_heap() {
    if (!heap_) heap_ = std::make_unique<HeapCollector>(session_, options_.heap_sampler);
  }
  // After a collection. `is_held` is as for HeapCoverage::cover().
  void cover_heaps(bool is_held);

  // Once the target is running its own program.
  void start();

  // Before a drain.
  void look_for_processes(bool is_urgent);

  // Returns the time up to which the source has been drained.
  Timestamp drain(bool is_last = false);
  void note_active(std::span<const Tid> threads) { source_->note_active(threads, handle_); }

  // For when the source may have missed forks and mappings.
  void note_gap() { has_gap_ = true; }

  // During bursts, page faults are not sampled or trapped.
  void set_phase(SamplingPhase phase);

  // Sends the last events of those whose records are all in, and removes them.
  void remove_ended(Timestamp drained_until);

  // Null unless the target is paused.
  std::unique_ptr<TargetPause>& pause() { return pause_; }

 private:
  using Place = std::list<ProcessCapture>::iterator;

  struct Candidate {
    std::shared_ptr<const Process> process;
    Target target;
    Pid parent;
  };

  std::optional<Candidate> open(Pid pid, Pid parent);
  ProcessCapture& add(std::shared_ptr<const Process> process, ProcessFound found, Timestamp time);
  ProcessCapture& add(Candidate candidate, bool created_during_run, Timestamp time);
  void adopt(Candidate candidate, bool created_during_run);
  void fork(const Record& record, const Record::Created& created);
  void remove(Place place);
  void handle(const Record& record);

  SessionContext& session_;
  const CaptureOptions& options_;
  ProcessFinder finder_{session_.sources, session_.processes, options_.cgroup};
  SampleAudit audit_{session_.events};
  // The sources end first: they use the processes, and the target's new threads would wait for probes to
  // close.
  std::vector<Candidate> first_;
  std::list<ProcessCapture> captures_;
  std::unordered_map<Pid, Place> places_;
  std::unique_ptr<SampleSource> source_;
  std::optional<WaitCollector> waits_;
  std::optional<SocketCollector> sockets_;
  std::optional<FaultCollector> faults_;
  std::unique_ptr<HeapCollector> heap_;
  SampleSource::Handle handle_ = [this](const Record& record) { handle(record); };
  std::unique_ptr<TargetPause> pause_;
  ProcessId next_id_ = kRootProcess;
  bool has_gap_ = false;
  bool needs_listing_ = true;
};

}  // namespace rsvp
