#include "formats/trace/trace_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/wording/process_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/json/json_parts.h"

namespace rsvp {
namespace {

constexpr std::size_t kTraceTextLength = 200;
// Linux's thread ids end below this.
constexpr std::int64_t kFirstMadeUpTrack = 5'000'000;

std::string args_member(std::string_view args) {
  return args.empty() ? "" : fmt::format(R"(,"args":{{{}}})", args);
}

}  // namespace

std::string trace_text(std::string_view text) {
  return Json(keep_start(printable(text.substr(0, 4 * kTraceTextLength)), kTraceTextLength)).dump();
}

TraceWriter::TraceWriter(const Snapshot& snapshot)
    : pid_(snapshot.root().target.pid), start_(snapshot.start), end_(std::max(snapshot.start, snapshot.now)) {
  json_ =
      fmt::format(R"({{"traceEvents":[{}{{"ph":"M","pid":{},"name":"process_name","args":{{"name":{}}}}})",
                  '\n', pid_.value,
                  trace_text(snapshot.has_several_processes() ? std::string_view(snapshot.root().name)
                                                              : file_name_of(snapshot.root().target.path)));
  processes_[kRootProcess] = pid_;
  pids_.insert(pid_);
}

// The system reuses pids, and a pool has none. Such a process gets a made-up one.
Pid TraceWriter::pid_in_trace(const ProcessRecord& process) {
  const auto [entry, is_new] = processes_.try_emplace(process.id, process.target.pid);
  Pid& pid = entry->second;
  if (!is_new) return pid;
  const bool keeps_pid = pid.value > 0 && pid.value < kFirstMadeUpTrack && pids_.insert(pid).second;
  if (!keeps_pid) pid = Pid::at(kFirstMadeUpTrack + processes_.size());
  const auto add = [&](std::string_view what, std::string_view args) {
    add_event(R"({{"ph":"M","pid":{},"name":"{}"{}}})", pid.value, what, args_member(args));
  };
  add("process_name", R"("name":)" + trace_text(keeps_pid ? process.name : process_title(process)));
  add("process_sort_index", fmt::format(R"("sort_index":{})", processes_.size()));
  if (!process.command_line.empty()) add("process_labels", R"("labels":)" + trace_text(process.command_line));
  return pid;
}

TraceTime TraceWriter::at(Timestamp time) const {
  return std::chrono::floor<TraceTime>(std::clamp(time, start_, end_) - start_);
}

TrackId TraceWriter::add_track(std::string_view name, Tid tid, const ProcessRecord* process) {
  const bool keeps_tid = tid.value > 0 && tid.value < kFirstMadeUpTrack && !tracks_.contains({tid.value});
  const TrackId track{keeps_tid ? tid.value : kFirstMadeUpTrack + std::ssize(tracks_)};
  const Pid pid = tracks_[track] = process != nullptr ? pid_in_trace(*process) : pid_;
  const auto add = [&](std::string_view what, std::string_view args) {
    add_event(R"({{"ph":"M","pid":{},"tid":{},"name":"{}"{}}})", pid.value, track.value, what,
              args_member(args));
  };
  add("thread_name", R"("name":)" + trace_text(name));
  add("thread_sort_index", fmt::format(R"("sort_index":{})", tracks_.size()));
  return track;
}

void TraceWriter::slice(TrackId track, std::string_view category, std::string_view name, TraceTime begin,
                        TraceTime end, std::string_view args) {
  if (end <= begin) return;
  add_event(R"({{"ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"cat":"{}","name":{}{}}})",
            tracks_.at(track).value, track.value, begin.count(), (end - begin).count(), category, name,
            args_member(args));
}

void TraceWriter::span(std::string_view category, std::string_view name, TraceTime begin, TraceTime end,
                       std::string_view args) {
  const auto add = [&](char phase, TraceTime time, std::string_view its_args) {
    add_event(R"({{"ph":"{}","pid":{},"tid":{},"ts":{},"cat":"{}","id2":{{"local":"{:#x}"}},"name":{}{}}})",
              phase, pid_.value, kFirstMadeUpTrack, time.count(), category, next_id_, name,
              args_member(its_args));
  };
  add('b', begin, args);
  add('e', std::max(begin, end), {});
  ++next_id_;
}

// On the border of two slices, viewers differ in which they take. Half a microsecond in, none can.
void TraceWriter::flow(std::string_view name, TrackId from, TraceTime left, TrackId to, TraceTime arrived) {
  const auto add = [&](std::string_view phase, TrackId track, TraceTime time) {
    add_event(R"({{{},"pid":{},"tid":{},"ts":{}.5,"cat":"flow","id":{},"name":{}}})", phase,
              tracks_.at(track).value, track.value, time.count(), next_id_, name);
  };
  add(R"("ph":"s")", from, left);
  add(R"("ph":"f","bp":"e")", to, arrived);
  ++next_id_;
}

void TraceWriter::counter(std::string_view name, std::string_view unit, TraceTime time, double value) {
  add_event(R"({{"ph":"C","pid":{},"ts":{},"name":"{}","args":{{"{}":{:.1f}}}}})", pid_.value, time.count(),
            name, unit, value);
}

std::string TraceWriter::time_text(Timestamp time) const {
  return duration_text(at(time));
}

Trace TraceWriter::finish(TrackId for_notes, const std::vector<Warning>& warnings) && {
  std::vector<std::string> all = notes_;
  all.reserve(all.size() + warnings.size());
  for (const Warning& warning : warnings) all.push_back(text_of(warning));
  for (const std::string& text : all) slice(for_notes, "note", Json(text).dump(), {}, end());
  json_ += fmt::format(
      "\n"
      R"(],"otherData":{{"source":"rsvp","notes":{}}}}})"
      "\n",
      Json(all).dump());
  return {std::move(json_), std::move(notes_)};
}

}  // namespace rsvp
