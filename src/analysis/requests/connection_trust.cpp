#include "analysis/requests/connection_trust.h"

#include <utility>

namespace rsvp {

void ConnectionTrust::note_sign(Untimed reason) {
  constexpr int kMostSigns = 8;
  signs_ = std::min(kMostSigns, std::max(signs_ + 1, reason == Untimed::Streamed ? 2 : 1));
  distrusted_ = signs_ == 1 ? 0 : 1 << (3 * (signs_ - 1));
  reason_ = reason;
  follows_push_ |= reason == Untimed::Streamed;
  has_split_request_ = has_split_reply_ = false;
}

bool ConnectionTrust::note_overlap() {
  note_sign(Untimed::Pipelined);
  return std::exchange(has_overlapped_, true);
}

void ConnectionTrust::note_split(bool is_reply) {
  has_ever_split_request_ |= !is_reply;
  (is_reply ? has_split_reply_ : has_split_request_) = true;
  if (has_split_request_ && has_split_reply_) note_sign(Untimed::Pipelined);
}

bool ConnectionTrust::note_multiplexing() {
  return !std::exchange(is_multiplexed_, true);
}

std::optional<Untimed> ConnectionTrust::judge_by_signs() {
  constexpr int kExchangesToForget = 1024;
  if (signs_ == 0) return std::nullopt;
  if (--distrusted_ >= 0) return reason_;
  if (distrusted_ < -kExchangesToForget) {
    signs_ = distrusted_ = 0;
    has_overlapped_ = has_split_request_ = has_split_reply_ = false;
  }
  return std::nullopt;
}

// With several requests under way, reads and writes still alternate if the client sends one for each reply,
// or sends them at a steady rate. Then its first ones came with pauses.
void ConnectionTrust::watch_for_draining(const Request& request) {
  constexpr int kAlternationsBeforeDraining = 4;
  constexpr int kExchangesOfFarewell = 2;
  draining_ = std::max(0, draining_ - 1);
  if (request.left_for >= kLeastPause) {
    if (std::exchange(alternations_, 0) == kAlternationsBeforeDraining) draining_ = kExchangesOfFarewell;
  } else if (request.was_left()) {
    const bool fits = request.is_prompt() || has_ever_split_request_;
    alternations_ = fits ? std::min(alternations_ + 1, kAlternationsBeforeDraining) : 0;
    draining_ = 0;
  }
}

std::optional<Untimed> ConnectionTrust::judge(const Request& request, std::optional<Timestamp> next_at) {
  constexpr int kExchangesInDoubt = 8;
  watch_for_draining(request);
  const Duration tolerance = request.tolerance();
  // A client that acts as soon as it has the last write was waiting for that.
  const bool was_awaited = unconfirmed_ == 0 && next_at && *next_at - request.span.end <= tolerance;
  const bool ends_in_push = request.left_for > tolerance && !was_awaited;
  unconfirmed_ = ends_in_push ? kExchangesInDoubt : std::max(0, unconfirmed_ - 1);
  // As with a heartbeat: the client only answered a push, and the next write is another.
  follows_push_ = follows_push_ && request.is_prompt() && request.was_left();

  const std::optional<Untimed> reason = judge_by_signs();
  if (is_multiplexed_ && request.was_left()) {
    signs_ = std::max(signs_, 1);
    distrusted_ = std::max(distrusted_, kExchangesInDoubt);
    return reason_ = Untimed::Pipelined;
  }
  if (reason) return reason;
  if (request.client_paused_for > tolerance) return Untimed::Unanswered;
  return ends_in_push || follows_push_ ? std::optional(Untimed::Streamed) : std::nullopt;
}

}  // namespace rsvp
