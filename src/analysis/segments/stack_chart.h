#pragma once

#include <span>
#include <vector>

#include "analysis/profile/merges.h"
#include "analysis/segments/segment_source.h"

namespace rsvp {

// The functions from a thread's entry down to a call. A wait hangs under its stack as one more, which is
// none.
using CallPath = std::vector<FunctionId>;

// One call, or as much of it as a chart's segments cover.
struct CallSlice {
  TimeRange time;
  // It was first and last seen so far inside its edges. They could as well lie as far outside.
  Duration begin_doubt{};
  Duration end_doubt{};
  FunctionId function;  // none for a wait
  std::uint32_t row = 0;
  std::uint32_t depth = 0;    // in its path
  std::uint32_t segment = 0;  // the first that it covers
  bool is_mixed = false;      // it stands for many calls that are too short to draw, as the longest of them
};

// One thread's stacks over time. Rows are scarce, so of standard code it shows only the call by which a stack
// ends in that, such as std::sort, and not what lies between two of the program's functions.
class StackChart {
 public:
  StackChart(const Snapshot& snapshot, const Merges& merges, std::vector<Segment> segments);

  const std::vector<Segment>& segments() const { return segments_; }
  std::size_t depth() const { return depth_; }
  // The calls that all whole stacks begin with.
  std::span<const FunctionId> common_calls() const {
    return std::span(calls_).subspan(common_first_, common_);
  }

  // The calls from `first_depth` on, in so many rows, and in order of their beginnings. Where a stack is
  // deeper, the last row shows its innermost call instead, if `ends_innermost`. A stack that lacks its
  // callers starts in the first row.
  std::vector<CallSlice> slices(const Symbols& symbols, std::size_t first_depth, std::size_t rows,
                                bool ends_innermost) const;

  std::span<const FunctionId> path_of(const CallSlice& slice) const {
    return std::span(calls_).subspan(paths_[slice.segment].first, slice.depth + 1);
  }

  // Whether a whole stack is known for all of that time, but for brief gaps.
  bool is_whole_in(const TimeRange& time) const;

 private:
  struct Frame {
    FunctionId function;
    std::uint64_t nesting = 0;
    std::uint64_t callers_nesting = 0;
    bool is_standard = false;
    bool is_blocking = false;
  };

  // Of one segment.
  struct Path {
    std::size_t first = 0;  // in `calls_`
    std::size_t size = 0;
    std::size_t shared = 0;   // the calls that lasted throughout
    std::size_t solid = 0;    // those that are long enough to draw as such
    std::size_t lasting = 0;  // and those that may go on through a gap after it
    bool is_whole = true;
  };

  void add_path(const Snapshot& snapshot, const Merges& merges, const Segment& segment, bool shows_longest);
  void expand(const Snapshot& snapshot, const Segment& segment);
  void note_common(const Path& path);
  std::size_t innermost_of(const Symbols& symbols, const Path& path, std::size_t from) const;

  std::vector<Segment> segments_;
  std::vector<Path> paths_;
  std::vector<FunctionId> calls_;
  std::vector<Frame> frames_;  // of the stack at hand, innermost first
  std::size_t depth_ = 0;
  std::size_t common_first_ = 0;
  std::size_t common_ = 0;
  bool has_whole_stack_ = false;
};

// The whole time of the thread's longest call with this path that overlaps `near`.
std::optional<TimeRange> find_call(const SegmentSource& source, const Merges& merges, ThreadId thread,
                                   const CallPath& path, const TimeRange& near);

// Whether whole stacks were seen on both sides of a call. If not, it may have lasted longer.
bool has_known_ends(const SegmentSource& source, ThreadId thread, const TimeRange& call);

}  // namespace rsvp
