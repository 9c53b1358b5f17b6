#include "analysis/frames/frame_tracker.h"

#include <algorithm>

#include "base/text.h"
#include "model/warn.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostHeldMarks = 500'000;
// Shorter waits often lack a kind, and are seldom for input.
constexpr Duration kDoubtWorthAWarning = std::chrono::milliseconds(50);
constexpr Duration kSilenceThatEndsAStretch = std::chrono::seconds(2);
constexpr unsigned kReturnsWorthAWarning = 10;
// The expected length comes from the target, and is clamped so that sums of it cannot overflow.
constexpr Duration kLongestExpected = std::chrono::hours(1);

}  // namespace

void FrameTracker::add(Timestamp time, const FrameSourceChanged& event) {
  // The old source may have been read further than the new one, and saw the same frames.
  std::erase_if(marks_, [time](const Mark& mark) {
    return mark.time > time && !std::holds_alternative<SceneBegan>(mark.what) &&
           !std::holds_alternative<SceneEnded>(mark.what);
  });
  marks_.push_back({time, event});
}

void FrameTracker::add(Timestamp time, const FrameEnded& event) {
  hold({time, event});
}

void FrameTracker::add(Timestamp time, const FramesLost& event) {
  hold({time, event});
}

void FrameTracker::add(Timestamp time, const SceneBegan& event) {
  hold({time, event});
}

void FrameTracker::add(Timestamp time, const SceneEnded& event) {
  hold({time, event});
}

void FrameTracker::add(Timestamp time, const InputSeen& event) {
  hold({time, event});
}

void FrameTracker::hold(Mark mark) {
  if (marks_.size() < kMostHeldMarks) return marks_.push_back(std::move(mark));
  if (!std::holds_alternative<FramesLost>(marks_.back().what)) marks_.push_back({mark.time, FramesLost{}});
  if (std::holds_alternative<FrameEnded>(mark.what)) ++std::get<FramesLost>(marks_.back().what).count;
}

std::vector<Warning> FrameTracker::catch_up(Timestamp until, bool is_last, const Snapshot& state,
                                            FrameRecord& record, EpisodeSource& episodes) {
  if (!classifier_) classifier_.emplace(record.rules.target);
  const auto trace = [&](ThreadId thread, Timestamp begin, Timestamp end) {
    Episode episode = episodes.trace(thread, begin, end);
    classifier_->pacing_wait().mark(state, episode);
    return episode;
  };
  const HitchStore::Context hitches{state, trace, episodes, record.hitches};
  const FrameClassifier::Context context{
      state, episodes, [&](const SeenFrame& seen, const ClassifiedFrame& frame, Expectation expectation) {
        record.expectation = expectation;
        enter(seen, frame, record, hitches);
      }};

  if (!std::ranges::is_sorted(marks_, {}, &Mark::time)) std::ranges::stable_sort(marks_, {}, &Mark::time);
  const auto due = is_last ? marks_.end() : std::ranges::upper_bound(marks_, until, {}, &Mark::time);
  for (auto mark = marks_.begin(); mark != due; ++mark) apply(*mark, record, context);
  marks_.erase(marks_.begin(), due);
  if (is_last) classifier_->conclude(context);
  classifier_->pass_time(until, context);
  const bool have_frames_ceased = !last_end_ || until - *last_end_ > kSilenceThatEndsAStretch;
  if (is_last || have_frames_ceased) hitches_.end_stretch(hitches);
  return publish(record);
}

void FrameTracker::move_stacks(FrameRecord& record, const StackMove& move) {
  hitches_.move_stacks(record.hitches, move);
  if (classifier_) classifier_->move_stacks(move);
}

void FrameTracker::apply(const Mark& mark, FrameRecord& record, const FrameClassifier::Context& context) {
  if (const auto* frame = std::get_if<FrameEnded>(&mark.what))
    return end_frame(mark.time, *frame, record, context);
  if (const auto* began = std::get_if<SceneBegan>(&mark.what)) return scenes_.begin(mark.time, began->name);
  if (const auto* ended = std::get_if<SceneEnded>(&mark.what)) return scenes_.end(mark.time, ended->name);
  if (std::holds_alternative<InputSeen>(mark.what)) {
    has_input_ = true;
    return;
  }
  last_end_.reset();
  if (const auto* changed = std::get_if<FrameSourceChanged>(&mark.what))
    return change_source(*changed, record, context);
  totals_.lost += std::get<FramesLost>(mark.what).count;
  ++totals_.gaps;
  totals_have_changed_ = true;
}

void FrameTracker::change_source(const FrameSourceChanged& event, FrameRecord& record,
                                 const FrameClassifier::Context& context) {
  classifier_->conclude(context);
  if (event.starts_over) {
    record = {.rules = record.rules, .scenes = record.scenes};
    classifier_.emplace(record.rules.target);
    totals_ = {};
    totals_have_changed_ = false;
    hitches_ = {};
    returns_to_a_thread_ = 0;
    scenes_.forget_frames();
  }
  if (event.source.name.empty()) return;  // the old figures are invalid, and no source follows
  record.source = {event.source.kind, printable(event.source.name), event.source.probe};
}

void FrameTracker::end_frame(Timestamp time, const FrameEnded& event, const FrameRecord& record,
                             const FrameClassifier::Context& context) {
  SceneTracker::Scenes scenes = scenes_.end_frame();
  const FrameSource::Kind source = record.source ? record.source->kind : FrameSource::Kind::Markers;
  // A driver presents from whichever thread it likes.
  if (source == FrameSource::Kind::Markers || source == FrameSource::Kind::Function)
    note_thread(event.thread);
  // A frame end that arrives after a later one has no length.
  if (last_end_ && time >= *last_end_) {
    classifier_->add({event.thread, *last_end_, time, std::min(event.expected, kLongestExpected),
                      std::move(scenes), source, has_input_},
                     context);
  } else {
    ++totals_.unmeasured;
    totals_have_changed_ = true;
    scenes_.count(scenes, nullptr, record.rules);
  }
  last_end_ = std::max(time, last_end_.value_or(time));
  has_input_ = false;
}

void FrameTracker::note_thread(ThreadId thread) {
  if (threads_.front() == thread) return;
  const auto known = std::find(threads_.begin(), threads_.end() - 1, thread);
  if (*known == thread) ++returns_to_a_thread_;
  std::rotate(threads_.begin(), known, known + 1);
  threads_.front() = thread;
}

void FrameTracker::enter(const SeenFrame& seen, const ClassifiedFrame& frame, FrameRecord& record,
                         const HitchStore::Context& hitches) {
  totals_.add(frame, record.rules);
  totals_have_changed_ = true;
  has_long_doubt_ = has_long_doubt_ || (frame.has_unknown_wait && frame.length > kDoubtWorthAWarning);
  scenes_.count(seen.scenes, &frame, record.rules);
  hitches_.add(frame, seen.thread, seen.scenes->empty() ? SceneId{} : seen.scenes->back(), hitches);
  record.recent.push_back(frame);
  record.recent.edit(record.recent.size() - 1).thread = seen.thread;
  if (record.recent.size() >= kept_frames_ + decltype(record.recent)::kPageSize)
    record.recent.drop_first_page();
}

std::vector<Warning> FrameTracker::publish(FrameRecord& record) {
  if (std::exchange(totals_have_changed_, false))
    record.totals = std::make_shared<const FrameTotals>(totals_);
  hitches_.publish(record.hitches);
  record.last_end = last_end_;
  std::vector<Warning> warnings = scenes_.publish(record);
  if (std::exchange(has_long_doubt_, false)) warnings.push_back(warning("frames_doubtful"));
  if (returns_to_a_thread_ >= kReturnsWorthAWarning) warnings.push_back(warning("frames_on_several_threads"));
  return warnings;
}

}  // namespace rsvp
