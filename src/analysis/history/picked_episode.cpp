#include "analysis/history/picked_episode.h"

#include <algorithm>

#include "analysis/frames/hitch_cause.h"
#include "analysis/paths/episode_builder.h"
#include "analysis/transactions/transaction_causes.h"

namespace rsvp {
namespace {

std::shared_ptr<const TypicalPath> ordinary_frames_near(const FrameRecord& record, Timestamp time) {
  const auto nearest = std::ranges::min_element(record.hitches, {}, [time](const Hitch& hitch) {
    return std::chrono::abs(hitch.episode->begin - time);
  });
  return nearest == record.hitches.end() ? std::make_shared<const TypicalPath>() : nearest->ordinary;
}

// The frame waits for its turn where the ordinary ones do.
std::shared_ptr<const Episode> traced(const Snapshot& snapshot, const PathQuestion& question,
                                      const TypicalPath& ordinary, EpisodeId id) {
  const Timelines timelines(snapshot.detail->timelines);
  EpisodeBuilder builder(snapshot, timelines, id);
  Episode episode = builder.trace(question);
  for (PathStep& step : episode.path) {
    for (StackWeight& weight : step.weights) {
      const auto usual = std::ranges::lower_bound(ordinary.weights, weight.key(), {}, &StackWeight::key);
      weight.is_pacing = usual != ordinary.weights.end() && usual->key() == weight.key() && usual->is_pacing;
    }
  }
  return builder.keep(std::move(episode));
}

}  // namespace

PickedEpisode trace_frame(const Snapshot& snapshot, const ClassifiedFrame& frame, EpisodeId id) {
  const auto ordinary = ordinary_frames_near(snapshot.frames, frame.end);
  const auto episode =
      traced(snapshot, {frame.thread, frame.begin(), frame.end, frame.thread}, *ordinary, id);
  return {.episode = episode,
          .frame = Hitch{.episode = episode,
                         .ordinary = ordinary,
                         .expected = frame.expected,
                         .dropped = frame.dropped,
                         .is_doubtful = frame.is_doubtful}};
}

PickedEpisode trace_transaction(const Snapshot& snapshot, const FinishedTransaction& transaction,
                                EpisodeId id) {
  return {.episode = traced(snapshot, transaction.span, {}, id), .kind = transaction.kind.value};
}

Cause explain(const Snapshot& snapshot, const PickedEpisode& picked) {
  if (picked.kind) return explain(snapshot, snapshot.transactions[*picked.kind], *picked.episode);
  if (picked.frame->dropped > 0) return explain(snapshot, *picked.frame);
  return explain(snapshot, *picked.episode, picked.frame->expected, {});
}

}  // namespace rsvp
