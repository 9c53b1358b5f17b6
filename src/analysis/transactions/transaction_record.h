#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "analysis/causes/typical_path.h"
#include "analysis/heap/heap_history.h"
#include "model/events.h"

namespace rsvp {

struct TransactionStatistics;

// An index into the snapshot's transactions.
using KindId = Id<struct KindTag>;

// Why traffic on a socket is not timed.
enum class Untimed : std::uint8_t {
  Pipelined,   // or multiplexed: a reply cannot be matched with its request
  Streamed,    // the server went on writing, or wrote unasked
  Unanswered,  // the client gave up, or paused and then sent more
  Unseen,      // its arrival was not seen
};
inline constexpr std::size_t kUntimedCount = 4;

// The requests of one kind that ended in a slice of time.
struct RequestRate {
  static constexpr Duration kSlice = std::chrono::milliseconds(100);

  Timestamp until;
  KindId kind;
  std::uint32_t count = 0;
  Duration median{};
  Duration longest{};
  bool has_lengths = true;  // they are unknown once a request has been taken back
};

// One that is still under way.
struct OpenTransaction {
  ThreadId thread;
  Timestamp begin;
  Duration age{};
  bool began_earlier = false;              // `begin` is only when it was first seen on the thread's stack
  bool has_thread_moved_on = false;        // to later ones of its name, so it has no stack and no path
  StackId stack;                           // where the thread is now; may be none
  std::shared_ptr<const Episode> episode;  // its past. If that is costly to trace, it lags behind the age
};

// The transactions of one name.
struct TransactionKind {
  std::string name;
  TransactionSource source = TransactionSource::Markers;
  std::uint64_t unfinished = 0;  // they began, and their end was never seen
  std::shared_ptr<const TransactionStatistics> statistics;
  std::shared_ptr<const TypicalPath> ordinary = std::make_shared<const TypicalPath>();  // never null
  std::vector<std::shared_ptr<const Episode>> kept;  // the slowest and the latest, oldest first
  std::vector<OpenTransaction> open;                 // the oldest few, oldest first
  std::uint64_t open_count = 0;
  std::uint64_t open_and_unfinished = 0;  // once the run is over, those seen to begin count as both
  AllocatedInSpans allocated;             // by the threads that began and ended each, while it lasted
  std::array<std::uint64_t, kUntimedCount> untimed{};

  // rsvp finds these without being asked.
  bool is_automatic() const {
    return source == TransactionSource::Socket || source == TransactionSource::EventLoop;
  }
};

// How the target died of a signal.
struct Failure {
  ThreadId thread;
  StackId stack;
  bool inferred = false;  // the stack is the last that was seen, rather than the signal's own
  std::string action;     // the transaction that the path starts in; empty if none is known
  std::shared_ptr<const Episode> episode;
};

}  // namespace rsvp
