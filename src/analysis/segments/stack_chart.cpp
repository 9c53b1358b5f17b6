#include "analysis/segments/stack_chart.h"

#include <algorithm>
#include <ranges>

#include "analysis/segments/segment_reader.h"

namespace rsvp {
namespace {

constexpr float kTimesTheUsualCall = 3;

// A call that is this long stands out, and is drawn however narrow it is.
std::chrono::duration<float> unusual_length(const std::vector<Segment>& segments) {
  std::vector<std::chrono::duration<float>> lengths;
  for (const Segment& segment : segments) {
    if (segment.kind == Segment::Kind::Mixed) lengths.push_back(segment.longest);
  }
  if (lengths.empty()) return {};
  const auto median = lengths.begin() + std::ssize(lengths) / 2;
  std::ranges::nth_element(lengths, median);
  return kTimesTheUsualCall * *median;
}

}  // namespace

StackChart::StackChart(const Snapshot& snapshot, const Merges& merges, std::vector<Segment> segments)
    : segments_(std::move(segments)) {
  const auto unusual = unusual_length(segments_);
  paths_.reserve(segments_.size());
  for (const Segment& segment : segments_) {
    if (segment.kind == Segment::Kind::Gap) {
      paths_.emplace_back();
    } else {
      add_path(snapshot, merges, segment,
               2 * segment.longest >= segment.length() || segment.longest >= unusual);
    }
  }
}

void StackChart::expand(const Snapshot& snapshot, const Segment& segment) {
  frames_.clear();
  const bool is_off_cpu = segment.is_wait || snapshot[segment.stack].location == kRunnableLocation;
  // A wait without a stack is still known to be one.
  for (StackId row = segment.stack; row && !(segment.is_wait && row == kNoStack);
       row = snapshot[row].parent) {
    const std::vector<SourceFrame>& frames = snapshot.frames_of(row);
    const std::uint64_t nesting = nesting_of(snapshot, {row});
    for (std::size_t level = frames.size(); level-- > 0;) {
      const FunctionId function = frames[level].function;
      const bool is_standard = snapshot.class_of(function).role == FunctionRole::Runtime;
      const bool is_blocking = is_off_cpu && (function == kRunnableFunction || is_standard) &&
                               (frames_.empty() || frames_.back().is_blocking);
      if (!frames_.empty()) frames_.back().callers_nesting = nesting + level;
      frames_.push_back({function, nesting + level, 0, is_standard, is_blocking});
    }
  }

  const auto is_own = [&](const Frame& frame) {
    return frame.function >= kFirstFunction && !frame.is_standard;
  };
  const auto innermost_own = std::ranges::find_if(frames_, is_own);
  if (innermost_own == frames_.end()) return;
  const Frame* called = innermost_own == frames_.begin() ? nullptr : &*std::prev(innermost_own);
  for (Frame& frame : frames_) {
    if (frame.is_standard && &frame != called) frame.function = {};
  }
}

void StackChart::add_path(const Snapshot& snapshot, const Merges& merges, const Segment& segment,
                          bool shows_longest) {
  expand(snapshot, segment);
  Path path{.first = calls_.size(),
            .is_whole =
                !frames_.empty() && (!frames_.back().function || frames_.back().function >= kFirstFunction)};
  const auto size = [&] { return calls_.size() - path.first; };
  const std::uint64_t shared = nesting_of(snapshot, segment.shared);
  const std::uint64_t caller = nesting_of(snapshot, segment.caller);

  FunctionId innermost;
  for (const Frame& frame : std::views::reverse(frames_)) {
    if (!frame.function || !merges.shows(frame.function, innermost)) continue;
    calls_.push_back(innermost = frame.function);
    if (frame.nesting <= shared) path.shared = size();
    if (frame.nesting <= shared || (shows_longest && frame.callers_nesting <= caller)) path.solid = size();
    if (!frame.is_blocking) path.lasting = size();
  }
  if (segment.stack != kNoStack && Merges::lacks_function(innermost)) {
    calls_.push_back(stand_in_for(snapshot, segment.stack));
    path.solid = path.lasting = size();
  }
  const bool is_off_cpu = segment.is_wait || innermost == kRunnableFunction;
  if (segment.is_wait) calls_.emplace_back();
  // The longest segment in a call that began long before need not lie here.
  if (segment.kind == Segment::Kind::Mixed && segment.longest > 2 * segment.length() && path.solid > 0 &&
      (!is_off_cpu || path.solid + 1 < size()))
    calls_.resize(path.first + path.solid);
  path.size = size();
  const bool is_one_long_wait = shows_longest && is_off_cpu && path.solid + 1 >= path.size;
  if (segment.kind != Segment::Kind::Mixed || is_one_long_wait) path.solid = path.size;
  if (segment.kind != Segment::Kind::Mixed) path.shared = path.size;

  depth_ = std::max(depth_, path.size);
  path.lasting = std::min(path.lasting, path.size);
  if (path.is_whole && segment.shared.row) note_common(path);
  paths_.push_back(path);
}

void StackChart::note_common(const Path& path) {
  if (!std::exchange(has_whole_stack_, true)) {
    common_first_ = path.first;
    common_ = path.shared;
  }
  const std::span<const FunctionId> common = common_calls();
  common_ = static_cast<std::size_t>(
      std::ranges::mismatch(common, std::span(calls_).subspan(path.first, path.shared)).in1 - common.begin());
}

// Standard code says less than the function that called it.
std::size_t StackChart::innermost_of(const Symbols& symbols, const Path& path, std::size_t from) const {
  for (std::size_t depth = path.size; depth-- > from;) {
    const FunctionId function = calls_[path.first + depth];
    if (function < kFirstFunction || !function || symbols.class_of(function).role != FunctionRole::Runtime)
      return depth;
  }
  return path.size - 1;
}

std::vector<CallSlice> StackChart::slices(const Symbols& symbols, std::size_t first_depth, std::size_t rows,
                                          bool ends_innermost) const {
  std::vector<CallSlice> slices;
  std::vector<std::size_t> open;  // by row
  const Path* before = nullptr;
  bool follows_gap = false;
  for (std::size_t i = 0; i < segments_.size(); ++i) {
    const Segment& segment = segments_[i];
    const Path& path = paths_[i];
    if (i > 0 && segments_[i - 1].end != segment.begin) open.clear();
    if (segment.kind == Segment::Kind::Gap) {
      follows_gap = true;
      continue;
    }
    // Calls go on only as far as the two stacks agree, in the rows that are left out too.
    const auto calls = std::span(calls_).subspan(path.first, path.size);
    std::size_t agreed = 0;
    if (before != nullptr) {
      const auto earlier =
          std::span(calls_).subspan(before->first, follows_gap ? before->lasting : before->size);
      agreed = static_cast<std::size_t>(std::ranges::mismatch(calls, earlier).in1 - calls.begin());
    }
    before = &path;
    follows_gap = false;

    const std::size_t first = path.is_whole || !ends_innermost ? std::min(first_depth, path.size) : 0;
    const std::size_t count = std::min(rows, path.size - first);
    const Duration doubt = segment.kind == Segment::Kind::Sample ? segment.length() / 2 : Duration{};
    for (std::size_t row = 0; row < count; ++row) {
      const std::size_t depth =
          ends_innermost && row + 1 == rows ? innermost_of(symbols, path, first + row) : first + row;
      const bool is_mixed = depth >= path.solid;
      // Each wait is one of its own, unless they are too short to draw.
      if (row < open.size() && depth < agreed && slices[open[row]].depth == depth &&
          slices[open[row]].is_mixed == is_mixed && (calls[depth] || is_mixed)) {
        slices[open[row]].time.until = segment.end;
        slices[open[row]].end_doubt = doubt;
        continue;
      }
      open.resize(row);
      open.push_back(slices.size());
      slices.push_back({segment.time(), doubt, doubt, calls[depth], static_cast<std::uint32_t>(row),
                        static_cast<std::uint32_t>(depth), static_cast<std::uint32_t>(i), is_mixed});
    }
    open.resize(count);
  }
  return slices;
}

bool StackChart::is_whole_in(const TimeRange& time) const {
  Timestamp reached = time.after;
  for (std::size_t i = 0; i < segments_.size() && segments_[i].begin <= reached; ++i) {
    if (segments_[i].end <= reached) continue;
    if (!paths_[i].is_whole) return false;
    reached = segments_[i].end;
    if (reached >= time.until) return true;
  }
  return false;
}

// The edges of a long call come from summaries, and are only as exact as those.
bool has_known_ends(const SegmentSource& source, ThreadId thread, const TimeRange& call) {
  constexpr int kMarginsInACall = 256;
  const Duration margin =
      std::max(longest_gap_at(source.snapshot(), call.until), call.length() / kMarginsInACall);
  const auto is_known = [&](const TimeRange& time) {
    return StackChart(source.snapshot(), {}, std::move(source.read({&thread, 1}, time, {}).front()))
        .is_whole_in(time);
  };
  return is_known({call.after - margin, call.after}) && is_known({call.until, call.until + margin});
}

// It reads ever more time around `near`, until the call ends within that on both sides.
std::optional<TimeRange> find_call(const SegmentSource& source, const Merges& merges, ThreadId thread,
                                   const CallPath& path, const TimeRange& near) {
  constexpr Duration kLongestExactRead = std::chrono::seconds(2);
  constexpr int kSegmentsInARead = 1024;
  const Snapshot& snapshot = source.snapshot();
  const TimeRange run{snapshot.start, snapshot.now};
  const Duration longest_gap = longest_gap_at(snapshot, near.until);

  std::optional<TimeRange> found;
  for (Duration margin = 2 * longest_gap + std::chrono::milliseconds(1);; margin *= 8) {
    const TimeRange read = found.value_or(near).widened(margin);
    const Duration grain = read.length() <= kLongestExactRead ? Duration{} : read.length() / kSegmentsInARead;
    const StackChart chart(snapshot, merges, std::move(source.read({&thread, 1}, read, grain).front()));
    std::optional<TimeRange> longest;
    for (const CallSlice& slice : chart.slices(snapshot, path.size() - 1, 1, false)) {
      if (!slice.is_mixed && slice.time.overlaps(found.value_or(near)) &&
          std::ranges::equal(chart.path_of(slice), path) &&
          (!longest || slice.time.length() > longest->length()))
        longest = slice.time;
    }
    if (!longest) return found;
    found = longest;
    if (read.holds(found->widened(longest_gap + grain)) || margin >= run.length()) return found;
  }
}

}  // namespace rsvp
