#pragma once

#include <optional>

#include "analysis/transactions/transaction_record.h"

namespace rsvp {

// After this long without work or traffic, an exchange is over, and whatever follows is not part of it.
inline constexpr Duration kQuietTime = std::chrono::milliseconds(250);

// The latest exchange on a connection.
struct Request {
  enum class State : std::uint8_t { None, Unanswered, Answered, Over };

  State state = State::None;
  PathQuestion span;  // its thread and its end are those of the latest write, or else of the first read
  Timestamp last_read;
  Timestamp first_write;
  ThreadId served_by;       // the last to use a socket for it
  std::uint8_t pauses = 0;  // between its writes
  bool is_timed = false;    // it is to be, or has been
  bool awaits_call = false;
  bool was_given_up = false;  // by its client
  bool may_show_handler = false;
  std::uint8_t earlier = 0;  // exchanges on its connection, counted up to two

  bool is_under_way() const { return state == State::Unanswered || state == State::Answered; }
};

// Whether reads and writes on a connection can be taken for requests and their replies. A protocol that
// overlaps them shows that only now and then, so each sign also discredits the exchanges after it, and eight
// times as many as the sign before did. The first costs nothing, since TLS overlaps once in its handshake.
class ConnectionTrust {
 public:
  void note_sign(Untimed reason) {
    constexpr int kMostSigns = 8;
    signs_ = std::min(kMostSigns, std::max(signs_ + 1, reason == Untimed::Streamed ? 2 : 1));
    distrusted_ = signs_ == 1 ? 0 : 1 << (3 * (signs_ - 1));
    reason_ = reason;
    has_split_request_ = has_split_reply_ = false;
  }

  // Either is ordinary. Both on one connection are how several requests under way at once look.
  void note_split(bool is_reply) {
    (is_reply ? has_split_reply_ : has_split_request_) = true;
    if (has_split_request_ && has_split_reply_) note_sign(Untimed::Pipelined);
  }

  // At the end of each exchange: why it is not timed, if so.
  std::optional<Untimed> judge() {
    constexpr int kExchangesToForget = 1024;
    if (signs_ == 0) return std::nullopt;
    if (--distrusted_ >= 0) return reason_;
    if (distrusted_ < -kExchangesToForget) *this = {};
    return std::nullopt;
  }

  bool is_in_doubt() const { return distrusted_ > 0; }

 private:
  int signs_ = 0;
  int distrusted_ = 0;  // exchanges to come; it goes on counting down
  Untimed reason_ = Untimed::Pipelined;
  bool has_split_request_ = false;
  bool has_split_reply_ = false;
};

// The server's end of a connection.
struct Connection {
  ConnectionKey key;
  ObjectId server;
  Request request;
  ConnectionTrust trust;
  Timestamp used_at;
  std::optional<Timestamp> written_at;
  std::optional<Timestamp> unasked_since;
  bool is_streaming = false;  // that has been counted
  bool has_hung_up = false;
  bool is_listed = false;  // among those whose reply may be over
};

}  // namespace rsvp
