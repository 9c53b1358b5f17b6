#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "analysis/waits/wait_purpose.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "formats/trace/trace_writer.h"

namespace rsvp {
namespace {

Snapshot with_stacks_of(const TraceLog& log, Snapshot snapshot) {
  snapshot.stacks = log.stacks();
  return snapshot;
}

class ThreadTracks {
 public:
  ThreadTracks(TraceWriter& writer, const Report& report, const TraceLog& log)
      : writer_(writer),
        query_(report.query),
        log_(log),
        snapshot_(with_stacks_of(log, report.snapshot)),
        sampled_(snapshot_, query_, log) {}

  void write() {
    for (const Thread& thread : snapshot_.threads) {
      if (thread.tid && includes(query_, thread)) write_thread(thread);
    }
    for (const auto& [thread, shown] : shown_) write_flows(thread, shown);
    write_notes();
  }

 private:
  // A thread's states tile this time.
  struct Shown {
    TrackId track;
    TraceTime begin;
    TraceTime end;

    bool holds(TraceTime time) const { return time >= begin && time < end; }
  };

  void write_thread(const Thread& thread) {
    const Timeline& timeline = log_.timelines().of(thread.id);
    const std::string name = thread_name(snapshot_, thread.id);
    if (!timeline.entries.empty()) {
      const Shown shown{writer_.add_track(name, thread.tid), writer_.at(timeline.entries.front().time),
                        writer_.at(timeline.ended_at.value_or(Timestamp::max()))};
      shown_.emplace(thread.id, shown);
      if (log_.lacks_start_of(thread.id)) {
        writer_.slice(shown.track, "state", R"("[left out]")", {}, shown.begin);
        states_whole_since_ = std::max(states_whole_since_, timeline.entries.front().time);
      }
      write_states(timeline, shown);
    }
    if (sampled_.has(thread.id))
      sampled_.write(writer_, thread.id,
                     writer_.add_track(fmt::format("{} {}, sampled", name, thread.tid.value)));
  }

  void write_states(const Timeline& timeline, const Shown& shown) {
    for (std::size_t i = 0; i < timeline.entries.size(); ++i) {
      const Timeline::Entry& entry = timeline.entries[i];
      const Timeline::Entry* next = i + 1 < timeline.entries.size() ? &timeline.entries[i + 1] : nullptr;
      const SchedulerState& doing = entry.sched_state;
      const bool has_kind = doing.activity == Activity::Waiting && doing.kind != WaitKind::Unknown;
      std::string args = doing.stack ? place_of_wait(doing.stack) : "";
      if (const std::string waker = next != nullptr ? waker_text(snapshot_, next->waker, doing.kind) : "";
          !waker.empty())
        args += fmt::format(R"({}"ended by":{})", args.empty() ? "" : ",", trace_text(waker));
      writer_.slice(shown.track, "state",
                    has_kind ? fmt::format(R"-("waiting ({})")-", name_of(doing.kind))
                             : fmt::format(R"("{}")", name_of(doing.activity)),
                    writer_.at(entry.time),
                    next != nullptr ? std::min(writer_.at(next->time), shown.end) : shown.end, args);
    }
  }

  const std::string& place_of_wait(StackId stack) {
    const auto [entry, is_new] = places_.try_emplace(stack);
    if (!is_new) return entry->second;
    const std::vector<LocationId> whole = locations_of(snapshot_.stacks, stack);
    for (std::size_t depth = up_to_blocking_call(snapshot_, whole).size(); depth < whole.size(); ++depth)
      stack = snapshot_[stack].parent;
    return entry->second = R"("in":)" + trace_text(place_text(snapshot_, stack, Activity::Waiting));
  }

  void write_flows(ThreadId thread, const Shown& to) {
    const auto add = [&](std::string_view name, ThreadId origin, Timestamp left_at, Timestamp arrived_at) {
      // The thread may have stopped running in the very microsecond.
      const TraceTime left = writer_.at(left_at) - TraceTime(1);
      const TraceTime arrived = writer_.at(arrived_at);
      const auto from = shown_.find(origin);
      if (from != shown_.end() && origin != thread && from->second.holds(left) && to.holds(arrived))
        writer_.flow(name, from->second.track, left, to.track, arrived);
    };
    const Timeline& timeline = log_.timelines().of(thread);
    for (const Timeline::Entry& entry : timeline.entries) {
      if (entry.waker.kind == Waker::Kind::Thread)
        add(R"("wakes")", entry.waker.thread, entry.time, entry.time);
      if (entry.waker.kind == Waker::Kind::Creator)
        add(R"("creates")", entry.waker.thread, entry.time, entry.time);
    }
    for (const Timeline::TakeUp& call : timeline.take_ups)
      add(R"("hands off")", call.from, call.handed_off_at, call.time);
  }

  void write_notes() {
    const WaitTracing& tracing = snapshot_.wait_tracing;
    if (snapshot_.sampling.abilities.tracing == Support::NotOnThisSystem) {
      writer_.note(
          "on macOS, thread states are inferred from polling: short ones are missed, and so are wake-ups");
    } else {
      if (tracing.source == WaitTracing::Source::Polling)
        writer_.note(
            "thread states are inferred from polling, and short ones are missed: perf sees each switch");
      if (!tracing.knows_wakers) writer_.note("there are no wake-up arrows: they take root and perf");
    }
    if (snapshot_.was_ever_thinned)
      writer_.note("the threads switched too often to follow all the time, so some states are unknown");
    if (log_.dropped_switches() > 0) {
      writer_.note(fmt::format(
          "{} of the busiest threads are left out to bound the size; all are there from {} on",
          counted(log_.dropped_switches(), "early state"), writer_.time_text(states_whole_since_)));
    }
    if (const auto since = sampled_.whole_since())
      writer_.note(
          fmt::format("sampled stacks before {} are left out to bound the size", writer_.time_text(*since)));
    if (sampled_.has_shortened_stacks()) {
      writer_.note(
          fmt::format("Perfetto shows only {} rows, so deeper sampled stacks have calls left out above their "
                      "innermost one",
                      SampledSlices::kMaxDepth));
    }
    if (log_.has_dropped_wait_stacks())
      writer_.note("the places of some waits are left out to bound the size");
    const bool has_pools = std::ranges::any_of(snapshot_.threads, [](const Thread& one) { return !one.tid; });
    if (has_pools || log_.dropped_threads() > 0)
      writer_.note("thousands of threads ended, and only the later ones have tracks");
    if (snapshot_.lost() > 0)
      writer_.note(counted(snapshot_.lost(), "sample") + " lost in the run left gaps in the sampled stacks");
  }

  TraceWriter& writer_;
  const Query& query_;
  const TraceLog& log_;
  Snapshot snapshot_;
  SampledSlices sampled_;
  std::map<ThreadId, Shown> shown_;
  std::unordered_map<StackId, std::string> places_;
  Timestamp states_whole_since_;
};

}  // namespace

void write_thread_tracks(TraceWriter& writer, const Report& report, const TraceLog& log) {
  ThreadTracks(writer, report, log).write();
}

}  // namespace rsvp
