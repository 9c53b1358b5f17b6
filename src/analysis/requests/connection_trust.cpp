#include "analysis/requests/connection_trust.h"

#include <utility>

namespace rsvp {

void ConnectionTrust::note_sign(Untimed reason) {
  constexpr int kMostSigns = 8;
  signs_ = std::min(kMostSigns, std::max(signs_ + 1, reason == Untimed::Streamed ? 2 : 1));
  distrusted_ = signs_ == 1 ? 0 : 1 << (3 * (signs_ - 1));
  reason_ = reason;
  if (reason == Untimed::Streamed) late_writes_ = late_writes_.value_or(reason);
  has_split_request_ = has_split_reply_ = false;
}

void ConnectionTrust::note_split(bool is_reply) {
  (is_reply ? has_split_reply_ : has_split_request_) = true;
  if (has_split_request_ && has_split_reply_) note_sign(Untimed::Pipelined);
}

bool ConnectionTrust::note_multiplexing() {
  return std::exchange(late_writes_, Untimed::Pipelined) != Untimed::Pipelined;
}

std::optional<Untimed> ConnectionTrust::judge_by_signs() {
  constexpr int kExchangesToForget = 1024;
  if (signs_ == 0) return std::nullopt;
  if (--distrusted_ >= 0) return reason_;
  if (distrusted_ < -kExchangesToForget) {
    signs_ = distrusted_ = 0;
    has_split_request_ = has_split_reply_ = false;
  }
  return std::nullopt;
}

std::optional<Untimed> ConnectionTrust::judge(const Request& request, std::optional<Timestamp> next_at) {
  constexpr int kAlternationsBeforeDraining = 4;
  if (request.left_for >= kLeastPause) {
    may_have_drained_ = std::exchange(alternations_, 0) == kAlternationsBeforeDraining;
  } else if (request.may_be_multiplexed()) {
    alternations_ = std::min(alternations_ + 1, kAlternationsBeforeDraining);
    may_have_drained_ = false;
  }
  // A client that acts as soon as it has the last write was waiting for that.
  const Duration tolerance = request.tolerance();
  const bool was_awaited = next_at && *next_at - request.span.end <= tolerance;
  if (request.left_for > tolerance && !was_awaited) late_writes_ = late_writes_.value_or(Untimed::Streamed);

  if (const std::optional<Untimed> reason = judge_by_signs()) return reason;
  if (request.client_paused_for > tolerance) return Untimed::Unanswered;
  return request.deferred_for + request.left_for > tolerance ? late_writes_ : std::nullopt;
}

}  // namespace rsvp
