#include "formats/recording/recent_recording.h"

#include "analysis/wording/wording.h"
#include "formats/recording/block_reader.h"
#include "model/warn.h"

namespace rsvp {

void RecentRecording::add(const Events& events) {
  for (const Event& event : events) {
    if (!start_) start_ = part_began_ = event.time;
    now_ = std::max(now_, event.time);
  }
  writer_.add(events);
  newest_part_ += writer_.take();
  if (newest_part_.size() < limits_.part_bytes && now_ - part_began_ < limits_.part_span) return;

  part_began_ = now_;
  writer_.start_afresh();
  parts_.push_back({newest_part_ + writer_.take(), now_});
  parts_.back().bytes.shrink_to_fit();
  newest_part_.clear();
  bytes_ += parts_.back().bytes.size();
  while (parts_.size() > 1 &&
         bytes_ > (now_ - parts_.front().end > limits_.span ? limits_.old_bytes : limits_.bytes))
    drop_oldest_part();
}

void RecentRecording::drop_oldest_part() {
  has_dropped_ = true;
  dropped_state_.forget_ended();
  wire::BlockReader reader;
  std::string_view bytes = parts_.front().bytes;
  while (auto event = reader.next(bytes)) {
    if (is_definition(*event)) {
      dropped_definitions_.add(Event{{}, std::move(event->what)});
    } else {
      dropped_state_.add(*event);
    }
  }
  dropped_definitions_.seal();
  definitions_ += dropped_definitions_.take();
  bytes_ -= parts_.front().bytes.size();
  parts_.pop_front();
}

std::string RecentRecording::all_but_end(bool warns_of_missing_start) {
  const Timestamp run_start = start_.value_or(now_);
  const Timestamp start = has_dropped_ ? dropped_state_.time() : run_start;
  std::string bytes;
  RecordingWriter envelope(command_lines_);
  const auto append_envelope = [&] {
    envelope.start_afresh();
    bytes += envelope.take();
  };

  envelope.begin(rules_);
  if (has_dropped_) {
    // The first event gives the run its start, which a definition cannot.
    Events state = dropped_state_.events();
    if (warns_of_missing_start)
      state.push_back({start, warning("recording_lacks_start", duration_text(start - run_start))});
    envelope.add(state.front());
    append_envelope();
    bytes += definitions_;
    for (const Event& event : std::span(state).subspan(1)) envelope.add(event);
  }
  append_envelope();
  for (const Part& part : parts_) bytes += part.bytes;
  writer_.seal();
  newest_part_ += writer_.take();
  bytes += newest_part_;
  return bytes;
}

std::string RecentRecording::with_end(std::string excerpt, const Events& last) {
  RecordingWriter writer;
  writer.add(last);
  writer.end();
  return excerpt += writer.take();
}

RecentRecording::Copy RecentRecording::copy() {
  const Timestamp start = has_dropped_ ? dropped_state_.time() : start_.value_or(now_);
  return {with_end(all_but_end(true), {}), now_ - start, !has_dropped_};
}

}  // namespace rsvp
