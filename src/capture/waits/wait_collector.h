#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "capture/threads/counter_reader.h"
#include "capture/waits/blocked_stacks.h"
#include "capture/waits/failure_collector.h"
#include "capture/waits/own_stops.h"
#include "capture/waits/switch_normalizer.h"
#include "capture/waits/switch_source.h"
#include "capture/waits/wait_kinds.h"

namespace rsvp {

// Follows when a process's threads wait, where, and who wakes them.
//
// Switches and the stacks of waits arrive separately. Each collection sorts them into one order, takes rsvp's
// own stops out, and hands them to the normalizer, which gives each stack to the wait that it was taken in.
class WaitCollector {
 public:
  explicit WaitCollector(ProcessContext& context);
  WaitCollector(const WaitCollector&) = delete;
  WaitCollector& operator=(const WaitCollector&) = delete;

  // Call after the samples', since those tell of new threads and code.
  void collect();
  // Between two collections, quick polls catch the stacks of waits that would be over by the next one.
  bool needs_quick_polls(Timestamp now) const;
  void quick_poll();
  void note_reading(const CounterReader::Reading& reading, Timestamp now);
  // After the last collection: finds where the process failed, if it has.
  void note_exit(const ExitStatus& exit, const Event& last_sample) { failures_.note_exit(exit, last_sample); }

 private:
  struct ObservedWait {
    Timestamp time;
    Tid tid;
    WaitSeen wait;
    std::optional<Registers> retry_from;  // if another copy could tell more
    bool needs_more = false;
  };

  std::unique_ptr<SwitchSource> open_source();
  std::unique_ptr<SwitchSource> poll_because(std::string_view cause);
  Timestamp gather(const SwitchSource::HandleStack& handle_stack);
  void advance();
  void add_observed(const BlockingStack& at);
  void add_observed(const BlockedStacks::Copy& copy);
  void enter(ObservedWait& observed);
  void enter(const SwitchRecord& record);
  void end_thread(const SwitchRecord& record);
  ThreadId id_of(Timestamp time, Tid tid);
  Waker waker_of(const SwitchRecord& record);
  void publish();

  ProcessContext& context_;
  SwitchTracer* tracer_ = nullptr;  // the source's
  std::unique_ptr<SwitchSource> source_;
  FailureCollector failures_{context_};
  BlockedStacks stacks_{context_.process};
  WaitKinds kinds_{context_.process};
  OwnStopFilter own_stops_;
  SwitchNormalizer normalizer_;
  std::unordered_map<Tid, ThreadId> ids_;
  std::vector<SwitchRecord> records_;
  std::vector<ObservedWait> observed_;
  Timestamp switched_at_;
  Timestamp thinned_until_;
  std::optional<WaitTracing> published_;
  bool has_checked_access_ = false;
};

}  // namespace rsvp
