#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "capture/locks/lock_watcher.h"
#include "capture/process/process_context.h"
#include "capture/waits/blocked_stacks.h"
#include "capture/waits/own_stops.h"
#include "capture/waits/switch_normalizer.h"
#include "capture/waits/switch_source.h"
#include "capture/waits/wait_kinds.h"

namespace rsvp {

// Tracks when the threads of all processes wait, where, and who wakes them. collect() merges three inputs by
// time:
//
//   switches ------------------> OwnStopFilter ---+
//   stacks that the tracer took at a switch ------+--> SwitchNormalizer --> events
//   stacks that BlockedStacks polled -------------+
//
// Stacks are unwound and sorted. Switches keep their source's order, and each is preceded by the stacks that
// are strictly older, so the normalizer sees a stack in the state that its thread was in at that time. If a
// wait has no stack or an incomplete one, BlockedStacks copies it while the thread is still blocked.
class WaitCollector {
 public:
  explicit WaitCollector(SessionContext& session);
  WaitCollector(const WaitCollector&) = delete;
  WaitCollector& operator=(const WaitCollector&) = delete;

  void add(const Process& process, bool was_fork_reported) { source_->add(process, was_fork_reported); }
  void remove(ProcessContext& process, Timestamp time);

  void add(ProcessContext& process, const Record& record, const Record::Blocking& blocking);

  // Call when the samples have been drained up to `until`, since they tell of new processes, threads and
  // code. Later switches wait for the next call. Returns the time up to which they have been entered.
  Timestamp collect(Timestamp until);

  // Between two collections, quick polls catch the stacks of waits that would be over by the next one.
  bool needs_quick_polls(Timestamp now) const;
  void quick_poll();

  // Null when polling.
  SwitchTracer* tracer() const { return tracer_.get(); }

  // At the end of a run: reads the owners of locks, and if asked, each thread once more.
  void finish(bool reads_all_threads);

  void note_reading(std::span<const Tid> active);
  void note_bursts(bool are_on) {
    if (tracer_) tracer_->close_when_disabled(are_on);
  }

 private:
  struct ObservedWait {
    Timestamp time;
    Pid pid;
    Tid tid;
    WaitSeen wait;
    std::optional<Registers> retry_from;  // if another copy could be more complete
    bool needs_more = false;
    bool may_be_for_lock = false;
  };

  std::unique_ptr<SwitchSource> open_source();
  Timestamp gather();
  void add_observed(const BlockedStacks::Copy& copy);
  void read_again_for_python(Timestamp now);
  void name_gil(ObservedWait& observed, Address gil);
  void name_object(ProcessContext& process, ObservedWait& observed, std::optional<long> number,
                   const Registers& registers, const std::string* described);
  void enter(ObservedWait& observed);
  void enter(const SwitchRecord& record);
  void end_thread(ProcessContext& process, const SwitchRecord& record);
  Waker waker_of(const SwitchRecord& record);
  void publish();

  SessionContext& session_;
  std::shared_ptr<SwitchTracer> tracer_;  // null when polling
  std::unique_ptr<SwitchSource> source_;
  BlockedStacks stacks_{session_.processes};
  WaitKinds kinds_;
  WaitObjects objects_;
  LockWatcher locks_{session_, objects_};
  OwnStopFilter own_stops_;
  SwitchNormalizer normalizer_;

  std::vector<SwitchRecord> records_;
  std::vector<ObservedWait> observed_;
  Timestamp switched_at_;
  Timestamp thinned_until_;
  std::optional<WaitTracing> published_;
  bool has_checked_access_ = false;
  std::optional<Warning> lack_of_stacks_;  // until a stack has been read after all
};

}  // namespace rsvp
