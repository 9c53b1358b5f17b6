#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "formats/trace/trace_writer.h"

namespace rsvp {
namespace {

class ThreadTracks {
 public:
  ThreadTracks(TraceWriter& writer, const Report& report, std::size_t stack_bytes)
      : writer_(writer),
        query_(report.query),
        snapshot_(report.snapshot),
        timelines_(snapshot_.detail->timelines),
        sampled_(snapshot_, query_, stack_bytes) {}

  void write() {
    for (const Thread& thread : snapshot_.threads) {
      if (thread.tid && includes(snapshot_, query_, thread)) write_thread(thread);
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
    const Timeline& timeline = timelines_.of(thread.id);
    const ProcessRecord& process = snapshot_.process_of(thread);
    // Among several processes, a viewer shows whose thread it is.
    const std::string name = snapshot_.has_several_processes() ? bare_thread_name(snapshot_, thread.id)
                                                               : thread_name(snapshot_, thread.id);
    if (!timeline.entries.empty()) {
      const Shown shown{writer_.add_track(name, thread.tid, &process),
                        writer_.at(timeline.entries.front().time),
                        writer_.at(timeline.ended_at.value_or(Timestamp::max()))};
      shown_.emplace(thread.id, shown);
      if (timeline.dropped > 0) {
        dropped_states_ += timeline.dropped;
        writer_.slice(shown.track, "state", R"("[left out]")", {}, shown.begin);
        states_whole_since_ = std::max(states_whole_since_, timeline.entries.front().time);
      }
      write_states(thread.id, timeline, shown);
    }
    if (sampled_.has(thread.id))
      sampled_.write(writer_, thread.id,
                     writer_.add_track(fmt::format("{} {}, sampled", name, thread.tid.value), {}, &process));
  }

  void write_states(ThreadId thread, const Timeline& timeline, const Shown& shown) {
    for (std::size_t i = 0; i < timeline.entries.size(); ++i) {
      const Timeline::Entry& entry = timeline.entries[i];
      const Timeline::Entry* next = i + 1 < timeline.entries.size() ? &timeline.entries[i + 1] : nullptr;
      const SchedulerState& doing = entry.sched_state;
      const bool has_kind = doing.activity == Activity::Waiting && doing.kind != WaitKind::Unknown;
      std::string args = doing.stack && doing.activity == Activity::Waiting ? place_of_wait(doing.stack) : "";
      if (const std::string waker =
              next != nullptr ? waker_text(snapshot_, next->waker, doing.kind, thread) : "";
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
    if (is_new) entry->second = R"("in":)" + trace_text(place_text(snapshot_, stack, Activity::Waiting));
    return entry->second;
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
    const Timeline& timeline = timelines_.of(thread);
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
    const WaitTracing& tracing = snapshot_.waits.tracing;
    if (snapshot_.sampling.abilities.tracing == Support::NotOnThisSystem) {
      writer_.note(
          "on macOS, thread states are inferred from polling: short ones are missed, and so are wake-ups");
    } else {
      if (tracing.source == WaitTracing::Source::Polling)
        writer_.note(
            "thread states are inferred from polling, and short ones are missed: perf sees each switch");
      if (!tracing.knows_wakers) writer_.note("there are no wake-up arrows: they take root and perf");
    }
    if (snapshot_.waits.was_ever_thinned)
      writer_.note(snapshot_.waits.tracing.knows_wakers
                       ? "the threads switched so often that some waits lack a stack or a state"
                       : "the threads switched too often to follow all the time, so some states are unknown");
    if (dropped_states_ > 0) {
      writer_.note(
          fmt::format("{} of the busiest threads are left out to bound the size; all are there from {} on",
                      counted(dropped_states_, "early state"), writer_.time_text(states_whole_since_)));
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
    const bool has_pools = std::ranges::any_of(snapshot_.threads, [](const Thread& one) { return !one.tid; });
    if (has_pools || snapshot_.detail->has_forgotten_threads)
      writer_.note("thousands of threads ended, and only the later ones have tracks");
    if (snapshot_.cpu.lost() > 0)
      writer_.note(counted(snapshot_.cpu.lost(), "sample") +
                   " lost in the run left gaps in the sampled stacks");
  }

  TraceWriter& writer_;
  const Query& query_;
  const Snapshot& snapshot_;
  Timelines timelines_;
  SampledSlices sampled_;
  std::map<ThreadId, Shown> shown_;
  std::unordered_map<StackId, std::string> places_;
  std::uint64_t dropped_states_ = 0;
  Timestamp states_whole_since_;
};

}  // namespace

void write_thread_tracks(TraceWriter& writer, const Report& report, std::size_t stack_bytes) {
  ThreadTracks(writer, report, stack_bytes).write();
}

}  // namespace rsvp
