#include "formats/trace/trace.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/frames/frame_totals.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/process_wording.h"
#include "analysis/wording/wording.h"
#include "formats/trace/trace_writer.h"

namespace rsvp {
namespace {

// Writes the steps inside an existing slice, clamped to its bounds.
void write_path_slices(TraceWriter& writer, TrackId track, const Snapshot& snapshot, const Episode& episode,
                       TraceTime begin, TraceTime end) {
  for (const PathStep& step : episode.path) {
    const std::string text = fmt::format("{}{}: {}", step.link_is_inferred ? "(inferred) " : "",
                                         thread_name(snapshot, step.thread), step_text(snapshot, step));
    const TraceTime step_end = std::min(end, writer.at(step.end));
    writer.slice(track, "path", trace_text(text), std::max(begin, writer.at(step.begin)), step_end,
                 step.pieces > 1 ? R"("place":"rough: its pieces alternated with its neighbours'")" : "");
    begin = std::max(begin, step_end);
  }
}

void write_frame_track(TraceWriter& writer, const Report& report) {
  const FrameRecord& record = report.snapshot.frames;
  if (!record.totals) return;
  const TrackId track = writer.add_track("Frames");
  TraceTime written{};
  const auto write_slice = [&](Timestamp from, Timestamp to, const std::string& name, Duration expected,
                               unsigned dropped, bool is_doubtful, const std::string& more) {
    const TraceTime begin = std::max(written, writer.at(from));
    written = std::max(begin, writer.at(to));
    writer.slice(track, "frame", trace_text(name), begin, written,
                 fmt::format(R"("expected ms":{:.3f},"dropped":{}{}{})", to_milliseconds(expected), dropped,
                             is_doubtful ? R"(,"may have waited on purpose":true)" : "", more));
    return begin;
  };
  const auto write = [&](const ClassifiedFrame& frame) {
    const char* name = frame.dropped > 0 ? "hitch" : frame.is_idle ? "frame after input" : "frame";
    write_slice(frame.end - frame.length, frame.end, name, frame.expected, frame.dropped, frame.is_doubtful,
                "");
  };

  // Kept hitches outlast the list of frames.
  std::size_t next = 0;
  const auto write_hitches_before = [&](Timestamp time) {
    for (; next < record.hitches.size() && record.hitches[next].episode->end < time; ++next) {
      const Hitch& hitch = record.hitches[next];
      const Cause& cause = report.hitches.causes[next];
      const TraceTime begin =
          write_slice(hitch.episode->begin, hitch.episode->end, "hitch: " + cause.group, hitch.expected,
                      hitch.dropped, hitch.is_doubtful, R"(,"cause":)" + trace_text(cause.sentence));
      write_path_slices(writer, track, report.snapshot, *hitch.episode, begin, written);
    }
  };
  for (const ClassifiedFrame& frame : record.recent) {
    write_hitches_before(frame.end);
    // A hitch's slice stands for all of its frames.
    if (next == record.hitches.size() || frame.end <= record.hitches[next].episode->begin) write(frame);
  }
  write_hitches_before(Timestamp::max());

  const std::uint64_t measured = record.totals->count() - record.totals->unmeasured;
  if (!record.recent.empty() && measured > record.recent.size()) {
    writer.note(fmt::format("frames before {} are left out to bound the size, except the worst hitches",
                            writer.time_text(record.recent.front().end)));
  }
  if (record.totals->gaps > 0)
    writer.note(
        fmt::format("lost frames left {} in the track of frames", counted(record.totals->gaps, "gap")));
}

void write_exit_track(TraceWriter& writer, const Snapshot& snapshot) {
  if (!snapshot.failure || !snapshot.failure->episode || !snapshot.failed_process().exit) return;
  const ProcessRecord& process = snapshot.failed_process();
  const std::string who = snapshot.has_several_processes() ? process_title(process) : "the target";
  const Episode& episode = *snapshot.failure->episode;
  const TrackId track = writer.add_track("Crash", {}, &process);
  const TraceTime begin = writer.at(episode.begin);
  const TraceTime end = writer.at(episode.end);
  writer.slice(track, "crash", trace_text(who + ' ' + exit_text(*process.exit)), begin, end,
               fmt::format(R"("in":{},"inferred":{})",
                           trace_text(place_text(snapshot, snapshot.failure->stack, Activity::Running)),
                           snapshot.failure->inferred));
  write_path_slices(writer, track, snapshot, episode, begin, end);
}

void write_scene_spans(TraceWriter& writer, const RunDetail& detail) {
  for (const SceneRun& scene : detail.scenes)
    writer.span("scene", trace_text(scene.name), writer.at(scene.begin), writer.at(scene.end));
  for (const SceneRun& scene : detail.open_scenes)
    writer.span("scene", trace_text(scene.name), writer.at(scene.begin), writer.end(),
                R"("unfinished":true)");
  if (detail.scenes.dropped() > 0)
    writer.note(fmt::format("the first {} are left out to bound the size",
                            counted(detail.scenes.dropped(), "scene")));
}

void write_transaction_spans(TraceWriter& writer, const Snapshot& snapshot) {
  const auto on = [&](std::string_view key, ThreadId thread) {
    return fmt::format(R"("{}":{})", key, trace_text(thread_name(snapshot, thread)));
  };
  for (const auto& [kind, span, may_show_handler] : snapshot.detail->transactions) {
    writer.span("transaction", trace_text(snapshot.transactions[kind.value].name), writer.at(span.begin),
                writer.at(span.end), on("began on", span.origin) + ',' + on("ended on", span.thread));
  }
  const std::vector<OpenAction>& open = snapshot.detail->open_transactions;
  for (const OpenAction& action : open) {
    writer.span("transaction", trace_text(action.name), writer.at(action.begin), writer.end(),
                on("began on", action.thread) + R"(,"unfinished":true)");
  }

  if (snapshot.detail->transactions.dropped() > 0) {
    writer.note(fmt::format("the first {} are left out to bound the size",
                            counted(snapshot.detail->transactions.dropped(), "transaction")));
  }
  std::uint64_t unfinished = 0;
  for (const TransactionKind& kind : snapshot.transactions) unfinished += kind.unfinished;
  if (unfinished > open.size())
    writer.note(fmt::format("no end was seen of {}, which the trace leaves out",
                            counted(unfinished - open.size(), "transaction")));
}

void write_resource_counters(TraceWriter& writer, const Snapshot& snapshot) {
  constexpr double kMegabyte = 1U << 20U;
  const auto& readings = snapshot.totals.readings;
  const std::string whose = snapshot.has_several_processes() ? " of all processes" : "";
  for (std::size_t i = 1; i < readings.size(); ++i) {
    const auto& [since, before] = readings[i - 1];
    const auto& [time, now] = readings[i];
    if (time <= since) continue;
    // A counter holds its value until the next one.
    writer.counter("CPU" + whose, "% of a core", writer.at(since),
                   100 * to_seconds(now.cpu_time - before.cpu_time) / to_seconds(time - since));
    writer.counter("Memory" + whose, "MB resident", writer.at(since),
                   static_cast<double>(before.resident_bytes) / kMegabyte);
  }
  if (!readings.empty() && snapshot.totals.first_reading->time < readings.front().time) {
    writer.note(fmt::format("CPU and memory before {} are left out to bound the size",
                            writer.time_text(readings.front().time)));
  }
}

}  // namespace

Trace trace_report(const Report& report, std::size_t stack_bytes) {
  TraceWriter writer(report.snapshot);
  const TrackId notes = writer.add_track("Notes");
  writer.slice(
      notes, "note",
      trace_text(fmt::format("sampled stacks are inferred from a sample in every {:.3g} ms of CPU time: a "
                             "slice may be many calls, and short calls are missed",
                             to_milliseconds(report.snapshot.sampling.period))),
      {}, writer.end());
  write_frame_track(writer, report);
  write_exit_track(writer, report.snapshot);
  write_scene_spans(writer, *report.snapshot.detail);
  write_transaction_spans(writer, report.snapshot);
  write_resource_counters(writer, report.snapshot);
  write_thread_tracks(writer, report, stack_bytes);
  return std::move(writer).finish(notes, report.warnings);
}

}  // namespace rsvp
