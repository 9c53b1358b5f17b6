#pragma once

#include <fmt/core.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/trace/trace.h"

// What the files that write a trace share.
namespace rsvp {

// Whole microseconds since the start of the run. Viewers add times as floating-point numbers, and fractions
// would make neighbours overlap.
using TraceTime = std::chrono::microseconds;

// A row of the viewer, which the format knows as a thread.
using TrackId = Id<struct TrackTag, std::int64_t>;

// A string as JSON, quotes included, and short enough to be repeated.
std::string trace_text(std::string_view text);

// Collects the events. Names and the values in `args` are JSON already, since most are used many times over.
class TraceWriter {
 public:
  explicit TraceWriter(const Snapshot& snapshot);

  // Clamped to the run.
  TraceTime at(Timestamp time) const;
  TraceTime end() const { return at(end_); }

  // Tracks are shown in the order in which they are added. The first to ask for a tid gets it as its id.
  // Without a process, a track is the root's.
  TrackId add_track(std::string_view name, Tid tid = {}, const ProcessRecord* process = nullptr);

  // The slices of a track must nest, and a parent precedes its children. Empty ones are left out.
  void slice(TrackId track, std::string_view category, std::string_view name, TraceTime begin, TraceTime end,
             std::string_view args = {});
  // These may overlap in any way, and viewers give each name rows of its own.
  void span(std::string_view category, std::string_view name, TraceTime begin, TraceTime end,
            std::string_view args = {});
  // An arrow between the slices that hold the microseconds which begin at these times.
  void flow(std::string_view name, TrackId from, TraceTime left, TrackId to, TraceTime arrived);
  void counter(std::string_view name, std::string_view unit, TraceTime time, double value);

  void note(std::string text) { notes_.push_back(std::move(text)); }
  // "1.5 s", for a note.
  std::string time_text(Timestamp time) const;

  // The notes and the warnings go onto the track, where no viewer hides them, and into the metadata.
  Trace finish(TrackId for_notes, const std::vector<Warning>& warnings) &&;

 private:
  template <class... Values>
  void add_event(fmt::format_string<Values...> pattern, Values&&... values) {
    json_ += ",\n";
    json_ += fmt::format(pattern, std::forward<Values>(values)...);
  }

  Pid pid_in_trace(const ProcessRecord& process);

  std::string json_;
  Pid pid_;  // the root's
  Timestamp start_;
  Timestamp end_;
  std::map<TrackId, Pid> tracks_;
  std::map<ProcessId, Pid> processes_;
  std::set<Pid> pids_;
  std::uint64_t next_id_ = 1;
  std::vector<std::string> notes_;
};

// Adds each thread's states, wake-ups and sampled stacks.
void write_thread_tracks(TraceWriter& writer, const Report& report, std::size_t stack_bytes);

// The samples of the threads that a report asks for, as flame charts over time.
class SampledSlices {
 public:
  // Perfetto drops the slices of a track that lie deeper.
  static constexpr std::uint32_t kMaxDepth = 512;

  SampledSlices(const Snapshot& snapshot, const Query& query, std::size_t stack_bytes);

  bool has(ThreadId thread) const { return runs_.contains(thread); }
  void write(TraceWriter& writer, ThreadId thread, TrackId track) const;
  // Samples before this time are missing, if any are.
  std::optional<Timestamp> whole_since() const { return whole_since_; }
  bool has_shortened_stacks() const { return has_shortened_stacks_; }

 private:
  struct Run {
    Timestamp begin;
    Timestamp end;
    NodeId node;
  };

  // For each node, the one that is shown: itself, unless it lies too deep.
  std::vector<NodeId> shorten_deep_stacks();
  void keep_what_fits(std::size_t bytes);
  // The innermost call that two neighbours have in common; the root if there is a gap between them.
  NodeId shared_call(const Run& earlier, const Run& later) const;

  CallTree tree_;
  std::vector<std::uint32_t> depths_;  // by node
  std::vector<std::string> names_;     // by function; as JSON
  std::map<ThreadId, std::vector<Run>> runs_;
  std::optional<Timestamp> whole_since_;
  bool has_shortened_stacks_ = false;
};

}  // namespace rsvp
