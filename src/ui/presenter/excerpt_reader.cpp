#include "ui/presenter/excerpt_reader.h"

#include "analysis/history/run_detail.h"
#include "base/error.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {
namespace {

// The time for which no sample, wait or switch has been dropped.
TimeRange time_kept_whole(const Snapshot& snapshot) {
  Timestamp since = std::max(snapshot.start, snapshot.timed_since);
  for (const Timeline& timeline : snapshot.detail->timelines) {
    if (timeline.dropped > 0) since = std::max(since, timeline.entries.front().time);
  }
  return {since, snapshot.now};
}

// The first part of the recording, with the names of all of it: the view holds ids of later functions too.
Snapshot with_all_names(Snapshot part, const Snapshot& whole) {
  Symbols names = static_cast<const Symbols&>(whole);
  names.stacks = std::move(part.stacks);
  names.other_stacks = std::move(part.other_stacks);
  names.shows_interpreter = part.shows_interpreter;
  static_cast<Symbols&>(part) = std::move(names);
  return part;
}

}  // namespace

bool ExcerptReader::read_if_needed(const View& view) {
  if (is_reading_ || !services_.read_until) return false;
  const TimeRange kept = time_kept_whole(*view.snapshot);
  // An excerpt holds about as much as is kept of the end.
  const auto is_missing = [&](const std::optional<TimeRange>& time) {
    return time && time->after < kept.after && kept.after > view.snapshot->start &&
           time->length() <= kept.length() / 2;
  };
  std::optional<TimeRange> wanted = view.timeline->axis;
  if (view.state.page != Page::Timeline || !is_missing(wanted)) {
    const bool is_kept_episode =
        view.page->path && !view.page->path->snapshot->picked && !view.state.lanes.slice;
    wanted = is_kept_episode ? std::nullopt : selected_time(view);
  }
  if (!is_missing(wanted) || view.snapshot_of(*wanted) != view.snapshot) return false;

  is_reading_ = true;
  const TimeRange time = TimeRange{wanted->middle(), wanted->middle()}.widened(kept.length() * 3 / 8);
  run_([this, read = services_.read_until, time, wanted = *wanted, whole = view.snapshot,
        stop = stop_.get_token()]() -> std::function<void()> {
    Excerpt excerpt{time};
    try {
      Snapshot part = read(time.until, stop);
      // Where the run was busier than at its end, less time fits.
      if (time_kept_whole(part).after > std::max(wanted.after, part.start)) {
        excerpt.time.until = wanted.until;
        part = read(wanted.until, stop);
      }
      if (const Timestamp since = time_kept_whole(part).after; since > part.start)
        excerpt.time.after = std::min(wanted.after, std::max(time.after, since));
      excerpt.snapshot = std::make_shared<const Snapshot>(with_all_names(std::move(part), *whole));
    } catch (const Error&) {
      // The file has gone or changed. The view goes on saying that this time is not in memory.
      excerpt.snapshot = std::make_shared<const Snapshot>(*whole);
    }
    return [this, excerpt] {
      is_reading_ = false;
      show_(excerpt);
    };
  });
  return true;
}

}  // namespace rsvp::ui
