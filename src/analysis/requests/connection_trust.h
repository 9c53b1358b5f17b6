#pragma once

#include <optional>

#include "analysis/requests/request.h"

namespace rsvp {

// Whether reads and writes on a connection can be taken for requests and their replies. A protocol that
// overlaps them shows that only now and then, so each sign also discredits the exchanges after it, and eight
// times as many as the sign before did. The first costs nothing, since TLS overlaps once in its handshake.
class ConnectionTrust {
 public:
  void note_sign(Untimed reason);
  // A request arrived before the last write. True if that is not the first time.
  bool note_overlap();
  // The latest write may have been unasked.
  void note_push() { follows_push_ = true; }
  // Either is ordinary. Both on one connection are how several requests under way at once look.
  void note_split(bool is_reply);
  // False if that was known.
  bool note_multiplexing();

  // At the end of each exchange: why it is not timed, if so. `next_at` is when the client sent more or hung
  // up, if it has.
  std::optional<Untimed> judge(const Request& request, std::optional<Timestamp> next_at);

  bool is_in_doubt() const { return distrusted_ > 0; }
  bool knows_nothing() const { return !is_in_doubt() && !is_multiplexed_ && !follows_push_; }
  // When a client that kept several requests under way stops, the replies to those still come. So this means
  // multiplexing if the connection then stays quiet.
  bool may_have_drained() const { return draining_ > 0; }

 private:
  std::optional<Untimed> judge_by_signs();
  void watch_for_draining(const Request& request);

  int signs_ = 0;
  int distrusted_ = 0;    // exchanges to come; it goes on counting down
  int alternations_ = 0;  // exchanges in a row that may have been multiplexed, and had one reply each
  int draining_ = 0;      // counts down the exchanges since it seemed to
  Untimed reason_ = Untimed::Pipelined;
  int unconfirmed_ = 0;  // exchanges to come in which a client's quick answer to a late write may be chance
  bool is_multiplexed_ = false;
  bool follows_push_ = false;
  bool has_overlapped_ = false;
  bool has_ever_split_request_ = false;
  bool has_split_request_ = false;
  bool has_split_reply_ = false;
};

}  // namespace rsvp
