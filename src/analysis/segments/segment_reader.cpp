#include "analysis/segments/segment_reader.h"

namespace rsvp {
namespace {

// Finds the segments of one read, in order of time.
class SegmentFinder {
 public:
  SegmentFinder(const SegmentReader::Input& input, Timestamp from, Timestamp known_until)
      : input_(input),
        known_until_(std::min(known_until, input.timeline.ended_at.value_or(known_until))),
        next_entry_(input.timeline.entries.partition_point(
            [from](const auto& entry) { return entry.time <= from; })) {}

  // The one that begins at `time`. It has no length if the thread's time is over.
  Segment at(Timestamp time) {
    const auto& entries = input_.timeline.entries;
    while (next_entry_ < entries.size() && entries[next_entry_].time <= time) ++next_entry_;
    while (next_sample_ < input_.samples.size() && input_.samples[next_sample_]->time <= time) ++next_sample_;
    const SchedulerState state = next_entry_ > 0 ? entries[next_entry_ - 1].sched_state
                                                 : SchedulerState{.activity = Activity::Unknown};
    const Timestamp end =
        next_entry_ < entries.size() ? std::min(entries[next_entry_].time, known_until_) : known_until_;

    Segment segment{.begin = time, .end = std::max(time, end)};
    if (state.activity == Activity::Waiting || state.activity == Activity::Runnable)
      return off_cpu(segment, state);
    if (state.activity == Activity::Running) segment.running = Segment::kWhole;
    const bool has_sample = next_sample_ < input_.samples.size() && input_.samples[next_sample_]->time <= end;
    return has_sample ? up_to_sample(segment) : segment;
  }

 private:
  Segment off_cpu(Segment segment, const SchedulerState& state) const {
    segment.is_wait = state.activity == Activity::Waiting;
    (segment.is_wait ? segment.waiting : segment.runnable) = Segment::kWhole;
    if (state.stack && input_.symbols[state.stack].parent != kNoStack) {
      segment.kind = Segment::Kind::OffCpu;
      segment.stack = state.stack;
    }
    return segment;
  }

  // `stretch` lasts until the next switch. A clock jitters, so a sample takes in up to twice its share.
  Segment up_to_sample(Segment stretch) const {
    const StoredSample& sample = *input_.samples[next_sample_];
    const Duration half = std::min<Duration>(sample.weight, input_.longest_gap) / 2;
    if (sample.time - stretch.begin > 2 * half + Duration(1)) {
      stretch.end = sample.time - half - Duration(1);
      return stretch;
    }
    const StoredSample* next =
        next_sample_ + 1 < input_.samples.size() ? input_.samples[next_sample_ + 1] : nullptr;
    if (next != nullptr && next->time <= stretch.end) {
      stretch.end = sample.time + std::min(half, (next->time - sample.time) / 2);
    } else if (stretch.end - sample.time > 2 * half) {
      stretch.end = sample.time + half;
    }
    stretch.kind = Segment::Kind::Sample;
    stretch.stack = sample.stack;
    stretch.running = Segment::kWhole;
    return stretch;
  }

  const SegmentReader::Input& input_;
  Timestamp known_until_;
  std::size_t next_entry_;
  std::size_t next_sample_ = 0;
};

}  // namespace

Duration longest_gap_at(const Snapshot& snapshot, Timestamp time) {
  const auto& samples = snapshot.cpu.recent;
  if (samples.empty()) return kSamplesInAGap * snapshot.sampling.period;
  return kSamplesInAGap * Duration(samples[std::min(first_after(samples, time), samples.size() - 1)].weight);
}

// A segment is passed on only after a look at the next, which shows the calls that end with it.
template <class Wants>
void SegmentReader::read(const Input& input, Timestamp known_until, Wants wants, SegmentJoiner& joiner) {
  SegmentFinder finder(input, time_, known_until);
  for (Segment before;;) {
    Segment next = finder.at(time_);
    next.thread = thread_;
    if (next.kind == Segment::Kind::Unseen) {
      next.stack = kNoStack;
      if (next.end - seen_until_ <= input.longest_gap) next.kind = Segment::Kind::Gap;
    }
    if (next.kind != Segment::Kind::Gap) {
      next.shared = next.caller = innermost_call(input.symbols, next.stack);
      next.longest = next.length();
      next.longest_stack = next.stack;
      next.longest_is_wait = next.is_wait;
      note_stack(input.symbols, next, before);
    }
    if (before.end > before.begin) joiner.add(before);
    if (next.end == next.begin || !wants(next)) return;
    time_ = next.end;
    if (next.stack != kNoStack) seen_until_ = time_;
    before = next;
  }
}

void SegmentReader::note_stack(const Symbols& symbols, const Segment& next, Segment& before) {
  const auto take_longer = [](OpenCalls& into, const OpenCalls& from) {
    if (from.length > into.length) into = {into.call, into.since, from.stack, from.length, from.is_wait};
  };
  const StackCall shared = open_.empty() ? StackCall{} : shared_call(symbols, open_.back().call, next.shared);
  const std::uint64_t nesting = nesting_of(symbols, shared);
  std::optional<OpenCalls> ended;
  for (; !open_.empty() && nesting_of(symbols, open_.back().call) > nesting; open_.pop_back()) {
    if (ended) take_longer(open_.back(), *ended);
    ended = open_.back();
  }

  if (ended && shared.row) {
    if (open_.empty() || nesting_of(symbols, open_.back().call) < nesting)
      open_.push_back({shared, ended->since});
    take_longer(open_.back(), *ended);
  }
  if (nesting_of(symbols, next.shared) > nesting) open_.push_back({next.shared, next.begin});
  take_longer(open_.back(), {.stack = next.stack, .length = next.length(), .is_wait = next.is_wait});

  // If even the root is another, a stack is missing or incomplete, and nothing is known to have ended.
  if (!ended || !shared.row || next.begin - ended->since <= before.longest) return;
  before.longest = next.begin - ended->since;
  before.caller = shared;
  before.longest_stack = ended->stack;
  before.longest_is_wait = ended->is_wait;
}

void SegmentReader::read_finished(const Input& input, Timestamp until, SegmentJoiner& joiner) {
  read(
      input, until + 2 * input.longest_gap + Duration(1),
      [until](const Segment& next) { return next.end <= until; }, joiner);
}

void SegmentReader::read_all(const Input& input, Timestamp until, Timestamp known_until,
                             SegmentJoiner& joiner) {
  read(input, known_until, [until](const Segment& next) { return next.begin < until; }, joiner);
}

void SegmentReader::move_stacks(const StackMove& move) {
  for (OpenCalls& open : open_) {
    open.call.row = move(open.call.row);
    open.stack = move(open.stack);
  }
}

}  // namespace rsvp
