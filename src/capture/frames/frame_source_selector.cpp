#include "capture/frames/frame_source_selector.h"

#include <utility>

namespace rsvp {
namespace {

bool is_automatic(const FrameSource& source) {
  return source.kind == FrameSource::Kind::Presentation || source.kind == FrameSource::Kind::WindowSystem;
}

}  // namespace

void FrameSourceSelector::turn_to(FrameRank rank, const FrameSource& source, Timestamp time,
                                  bool was_watched) {
  if (!wants(rank)) return;
  rank_ = rank;
  if (!presenter_.admit(process_, rank, claim_)) return source_.reset();
  if (source_ == source) return;
  const bool continues =
      source_ && is_automatic(*source_) && is_automatic(source) && frames_ >= kFramesWorthKeeping;
  if (!continues) frames_ = 0;
  source_ = source;
  events_.add(time, FrameSourceChanged{source, !continues, was_watched && rank != FrameRank::Chosen});
}

void FrameSourceSelector::add(FrameRank rank, const FrameSource& source, Timestamp end, FrameEnded frame,
                              bool was_watched) {
  if (!wants(rank)) return;
  turn_to(rank, source, end, was_watched);
  if (!source_) return;
  ++frames_;
  events_.add(end, frame);
}

void FrameSourceSelector::lose(FrameRank rank, Timestamp time, std::uint64_t frames) {
  if (rank != rank_ || !source_ || !presenter_.is(process_.id)) return;
  events_.add(time, FramesLost{frames});
}

void FrameSourceSelector::withdraw(FrameRank rank) {
  if (rank == rank_) rank_ = FrameRank::Automatic;
}

void FrameSourceSelector::retract(FrameRank rank, Timestamp time) {
  if (rank == rank_ && std::exchange(source_, std::nullopt) && presenter_.is(process_.id)) {
    events_.add(time, FrameSourceChanged{});
    presenter_.release(process_.id);
  }
  withdraw(rank);
}

}  // namespace rsvp
