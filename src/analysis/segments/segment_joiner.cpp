#include "analysis/segments/segment_joiner.h"

namespace rsvp {

void SegmentJoiner::add(Segment segment) {
  segment.begin = std::max(segment.begin, reached_.value_or(segment.begin));
  if (segment.end <= segment.begin) return;
  const bool is_long = segment.length() >= grain_;
  if (is_long || segment.end > cell_end_ || segment.begin != reached_) flush();
  reached_ = segment.end;
  if (is_long) return segments_.push_back(segment);

  if (parts_++ == 0) {
    sum_ = segment;
    rooted_ = segment.kind == Segment::Kind::Gap ? Duration{} : segment.length();
    stray_ = {};
    cell_end_ = Timestamp((segment.end.time_since_epoch() + grain_ - Duration(1)) / grain_ * grain_);
  } else {
    join(segment);
  }
  state_times_[0] += segment.length().count() * segment.running;
  state_times_[1] += segment.length().count() * segment.runnable;
  state_times_[2] += segment.length().count() * segment.waiting;
}

void SegmentJoiner::join(const Segment& segment) {
  sum_.end = segment.end;
  if (segment.kind != Segment::Kind::Gap) share_calls(segment);
  if (segment.kind != Segment::Kind::Gap || sum_.kind != Segment::Kind::Gap) sum_.kind = Segment::Kind::Mixed;
  if (segment.longest <= sum_.longest) return;
  sum_.longest = segment.longest;
  sum_.longest_stack = segment.longest_stack;
  sum_.caller = segment.caller;
  sum_.longest_is_wait = segment.longest_is_wait;
}

// A stack with another root, such as one that lacks its callers, says nothing about the calls of the others.
// So those of the majority hold, as long as that is a large one.
void SegmentJoiner::share_calls(const Segment& segment) {
  const StackCall shared = shared_call(*symbols_, sum_.shared, segment.shared);
  if (shared.row) {
    sum_.shared = shared;
    rooted_ += segment.length();
  } else if (segment.length() > rooted_) {
    sum_.shared = segment.shared;
    stray_ += std::exchange(rooted_, segment.length());
  } else {
    stray_ += segment.length();
  }
}

void SegmentJoiner::flush() {
  if (std::exchange(parts_, 0) == 0) return;
  // However brief a state was, it is not rounded away.
  const auto share = [length = sum_.length().count()](Duration::rep time) {
    return static_cast<std::uint8_t>(time > 0 ? std::max<Duration::rep>(1, (time + length / 2) / length) : 0);
  };
  sum_.running = share(state_times_[0]);
  sum_.runnable = share(state_times_[1]);
  sum_.waiting = share(state_times_[2]);
  state_times_ = {};
  if (sum_.kind == Segment::Kind::Mixed) {
    if (3 * stray_ > rooted_) sum_.shared = {};
    sum_.stack = sum_.longest_stack;
    sum_.is_wait = sum_.longest_is_wait;
  }
  segments_.push_back(sum_);
}

std::vector<Segment> SegmentJoiner::finish() && {
  flush();
  return std::move(segments_);
}

}  // namespace rsvp
