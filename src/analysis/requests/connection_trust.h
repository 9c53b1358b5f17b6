#pragma once

#include <optional>

#include "analysis/requests/request.h"

namespace rsvp {

// Whether reads and writes on a connection can be taken for requests and their replies. A protocol that
// overlaps them shows that only now and then, so each sign also discredits the exchanges after it, and eight
// times as many as the sign before did. The first costs nothing, since TLS overlaps once in its handshake.
// From then on, no write after a pause of the server is taken for a reply.
class ConnectionTrust {
 public:
  void note_sign(Untimed reason);
  // Either is ordinary. Both on one connection are how several requests under way at once look.
  void note_split(bool is_reply);
  // False if that was known.
  bool note_multiplexing();

  // At the end of each exchange: why it is not timed, if so. `next_at` is when the client sent more or hung
  // up, if it has.
  std::optional<Untimed> judge(const Request& request, std::optional<Timestamp> next_at);

  bool is_in_doubt() const { return distrusted_ > 0; }
  bool knows_nothing() const { return !is_in_doubt() && !late_writes_; }
  // When a client that kept several requests under way stops, the replies to those still come. So this means
  // multiplexing if the connection then stays quiet.
  bool may_have_drained() const { return may_have_drained_; }

 private:
  std::optional<Untimed> judge_by_signs();

  int signs_ = 0;
  int distrusted_ = 0;    // exchanges to come; it goes on counting down
  int alternations_ = 0;  // exchanges in a row that may have been multiplexed, and had one reply each
  Untimed reason_ = Untimed::Pipelined;
  std::optional<Untimed> late_writes_;  // what they may be, other than replies
  bool has_split_request_ = false;
  bool has_split_reply_ = false;
  bool may_have_drained_ = false;
};

}  // namespace rsvp
