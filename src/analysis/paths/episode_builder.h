#pragma once

#include "analysis/paths/path_walk.h"
#include "analysis/requests/request_walk.h"

namespace rsvp {

// Makes episodes from the history as it is at one CaughtUp event.
class EpisodeBuilder final : public EpisodeSource {
 public:
  EpisodeBuilder(const Snapshot& state, const Timelines& timelines, EpisodeId& next_id)
      : state_(state), timelines_(timelines), next_id_(next_id) {}

  Episode trace(ThreadId thread, Timestamp begin, Timestamp end) const override {
    return trace({thread, begin, end, thread});
  }
  Episode trace(const PathQuestion& question) const {
    return episode_of(question.thread, question.begin, question.end, walk(question));
  }
  std::shared_ptr<const Episode> keep(Episode episode) override;

  std::vector<PathStep> walk(const PathQuestion& question) const override {
    return question.request ? walk_request(state_, timelines_, question)
                            : walk_back(state_, timelines_, question);
  }
  Episode episode_of(ThreadId thread, Timestamp begin, Timestamp end, std::vector<PathStep> pieces) const;

  const Timelines& timelines() const { return timelines_; }

  // The number of pieces, samples and waits processed so far, for callers that budget their tracing.
  std::size_t effort() const { return effort_; }

 private:
  void add_weights(Episode& episode, const std::vector<ThreadId>& threads) const;

  const Snapshot& state_;
  const Timelines& timelines_;
  EpisodeId& next_id_;
  mutable std::size_t effort_ = 0;
};

}  // namespace rsvp
