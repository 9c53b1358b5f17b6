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

// Tracks when a process's threads wait, where, and who wakes them. advance() merges three inputs by time:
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
  explicit WaitCollector(ProcessContext& context);
  WaitCollector(const WaitCollector&) = delete;
  WaitCollector& operator=(const WaitCollector&) = delete;

  // Call after SampleCollector::collect(), which learns of new threads and code.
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
    std::optional<Registers> retry_from;  // if another copy could be more complete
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
  SwitchTracer* tracer_ = nullptr;  // owned by source_; null when polling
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
  std::optional<Warning> lack_of_stacks_;  // until a stack has been read after all
};

}  // namespace rsvp
