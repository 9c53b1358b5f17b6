#pragma once

#include <algorithm>
#include <utility>

#include "analysis/transactions/transaction_record.h"

namespace rsvp {

// After this long without work or traffic, an exchange is over, and whatever follows is not part of it.
inline constexpr Duration kQuietTime = std::chrono::milliseconds(250);
// Unless the server waits for something on its behalf.
inline constexpr Duration kLongestWaitWithinReply = std::chrono::seconds(30);
// The packets of one message follow each other quicker than this.
inline constexpr Duration kLeastPause = std::chrono::milliseconds(1);

// What fills several buffers is one long message. It pauses for the network, the disk or the scheduler.
class BulkTransfer {
 public:
  void add(std::uint16_t bytes) {
    constexpr std::uint16_t kLeastBuffer = 4096;
    if (bytes >= kLeastBuffer) is_several_ = std::exchange(has_one_, true);
  }
  bool explains(Duration pause) const { return is_several_ && pause < kQuietTime; }

 private:
  bool has_one_ = false;
  bool is_several_ = false;
};

// The latest exchange on a connection. Each pause in it can hide the end of one thing and the start of
// another:
//
//   write............read...................read..............write..........write
//         think_time      client_paused_for      deferred_for       left_for
//
// Before its pause, the client may have sent a message that needs no reply. After a pause in which the server
// did nothing for the request, it may have pushed a message, or answered an earlier request.
struct Request {
  enum class State : std::uint8_t { None, Unanswered, Answered, Over };

  State state = State::None;
  PathQuestion span;  // its thread and its end are those of the latest write, or else of the first read
  Timestamp last_read;
  Timestamp first_write;
  Duration think_time{};
  Duration client_paused_for{};
  Duration deferred_for{};
  Duration left_for{};
  ThreadId served_by;       // the last to use a socket for it
  std::uint8_t pauses = 0;  // between its writes
  BulkTransfer upload;
  BulkTransfer download;
  bool is_timed = false;  // it is to be, or has been
  bool awaits_call = false;
  bool was_given_up = false;  // by its client
  bool may_show_handler = false;

  bool is_under_way() const { return state == State::Unanswered || state == State::Answered; }
  // By how much its length may be in doubt, for it to be timed.
  Duration tolerance() const { return std::max(kLeastPause, (span.end - span.begin) / 10); }
  // Whether the last write may have been for something else.
  bool was_left() const { return deferred_for + left_for > tolerance(); }
  // Whether the client sent it in answer to the write before.
  bool is_prompt() const { return think_time <= tolerance(); }
};

}  // namespace rsvp
