#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/frames/frame_totals.h"
#include "analysis/history/snapshot.h"
#include "analysis/history/time_range.h"

namespace rsvp {

// The finished transactions of one name.
struct CallLengths {
  std::string name;
  TransactionSource source = TransactionSource::Markers;
  LengthHistogram lengths;  // in a range of a very busy server, only the latest
  std::uint64_t count = 0;
  std::optional<TimeRange> span;
};

// The user has asked for these.
inline bool is_marked(TransactionSource source) {
  return source == TransactionSource::Markers || source == TransactionSource::Function;
}

// What one cause has cost.
struct LostTime {
  std::string delayed;  // "frames", "requests to port 6379"
  std::string cause;
  std::uint64_t count = 0;  // of hitches or of slow calls
  Duration lost{};
  Duration worst{};         // the most that one of them lost
  std::string sentence;     // of that one
  bool is_in_code = false;  // and not, say, a lack of CPU

  void add(const LostTime& other);
};

// How well a run went, without any of its ids, so that runs can be compared and added up.
struct RunFigures {
  Duration length{};
  FrameTotals frames;
  std::vector<CallLengths> calls;  // not the turns of event loops, which do no set amount of work
  std::vector<LostTime> causes;    // each once, the costliest first
  bool are_all_explained = true;   // otherwise more was late than the history kept
  std::optional<double> cpu_load;  // in cores
  std::uint64_t peak_resident_bytes = 0;
  std::string failure;  // "crashed in parse", "deadlocked" or "exited with code 1"; empty if there was none
};

// Of the whole run, without a range.
RunFigures run_figures(const Snapshot& snapshot, std::optional<TimeRange> range = {});

// By the counters of all processes. Nothing if those of that time are no longer held.
std::optional<Duration> cpu_time_in(const Snapshot& snapshot, const TimeRange& range);

// From its launch to its exit.
inline bool is_whole_life(const Snapshot& snapshot) {
  return snapshot.root().is_new && snapshot.exit;
}

}  // namespace rsvp
