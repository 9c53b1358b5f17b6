#pragma once

#include <functional>
#include <memory>
#include <tuple>
#include <vector>

#include "analysis/profile/tally.h"
#include "model/scheduling.h"

namespace rsvp {

// Unique within a run, among hitches, transactions and the failure alike.
using EpisodeId = Id<struct EpisodeTag>;
// Of a request that was found at a socket. They count up, and wrap around.
using RequestId = Id<struct RequestTag>;

// The time that one thread spent in one stack, in one way. A wait has a time and no samples.
struct StackWeight {
  ThreadId thread;
  StackId stack;  // never none: time without a stack has kNoStackLocation
  Activity activity = Activity::Running;
  WaitKind kind = WaitKind::Unknown;
  Tally tally;
  bool is_pacing = false;  // of a frame: the loop was waiting for the next one to be due

  auto key() const { return std::tuple(stack, thread, activity, kind); }
};

// An interval of one thread's time that delayed the end of an episode.
struct PathStep {
  // How the path got here from the step before.
  enum class Link : std::uint8_t {
    SameThread,
    Woken,
    Created,
    HandedOff,
    Awaited,  // that thread began to wait for this one, which was already under way
  };

  // On the path of a request, whose time the step is.
  enum class Role : std::uint8_t {
    Own,
    BehindRequest,    // `queued_on` was serving another
    BehindOtherWork,  // or doing what no request is known to have asked for
    Call,             // it awaited a reply from `object`, and no thread was blocked for it
    Pending,          // it awaited something else, such as a timer, while its thread was free for others
  };

  ThreadId thread;
  Activity state = Activity::Unknown;
  Timestamp begin;
  Timestamp end;
  StackId stack;  // the calls that hold most of it; none if no stack was taken

  WaitKind kind = WaitKind::Unknown;  // for a wait
  Waker ended_by;                     // for a wait; never a thread, since the path would have gone there

  Link link = Link::SameThread;
  bool link_is_inferred = false;
  StackId woken_in;  // for Link::Woken: where this thread had been waiting; none if unknown

  bool is_queued = false;  // a call had been handed off to this thread, and waited for its turn
  // Above 1, the step sums pieces that alternated with other steps, so its position is only approximate.
  std::uint32_t pieces = 1;
  bool is_mixture = false;  // the pieces are of any threads and states, and `thread` is that of the first

  // Its samples and waits, brief interruptions included. Running time is estimated from samples, so the sum
  // only approximates the step's length.
  std::vector<StackWeight> weights;

  ObjectId object;  // for a wait: the socket, file or lock, if that is known
  Role role = Role::Own;
  bool role_is_inferred = false;  // the work may have been the request's own or another's
  ThreadId queued_on;
  ThreadId gil_waiter;  // the step is on the path because this thread waited for the GIL meanwhile

  Duration length() const { return end - begin; }
  bool is_behind() const { return role == Role::BehindRequest || role == Role::BehindOtherWork; }
};

// What one thread did during an episode.
struct Lane {
  struct Stretch {
    Timestamp begin;
    Timestamp end;
    Activity activity = Activity::Unknown;
    WaitKind kind = WaitKind::Unknown;
    Waker waker;  // of a wait that ended in the episode
  };

  ThreadId thread;
  std::vector<Stretch> stretches;  // they tile the part of the episode in which it lived
};

// A hitch, a transaction or the moments before a crash. It is self-contained, so it outlives the samples and
// switches that it was made from.
struct Episode {
  EpisodeId id;
  ThreadId thread;  // on which it ended
  Timestamp begin;
  Timestamp end;
  std::vector<PathStep> path;  // the critical path: its steps tile the span, the first step first

  // These two are filled in only for episodes that are kept.
  std::vector<StackWeight> weights;  // all threads' samples and waits, on the path or not
  std::vector<Lane> lanes;           // the path's threads in order of appearance, then the busiest others

  Duration length() const { return end - begin; }
};

struct PathQuestion {
  ThreadId thread;  // on which it ended
  Timestamp begin;
  Timestamp end;
  // The thread on which the span began. If none, wake-ups and hand-offs need not lead back to it.
  ThreadId origin;
  // True for one task that moves between threads. False for a frame: the callbacks that its thread runs are
  // part of the frame, and are not followed back to their hand-offs.
  bool is_asynchronous = false;
  // A request begins when it arrives, and `origin` first read it at this time.
  RequestId request;
  Timestamp read_at;
};

// Makes episodes for spans that end before the latest CaughtUp event.
class EpisodeSource {
 public:
  virtual ~EpisodeSource() = default;

  // The path as walk_back gives it: a piece for each switch, without weights.
  virtual std::vector<PathStep> walk(const PathQuestion& question) const = 0;
  // Fills in only the path. The cost is proportional to the span's switches and samples.
  virtual Episode trace(ThreadId thread, Timestamp begin, Timestamp end) const = 0;
  // Gives a traced episode its weights and lanes, and an id unless it has one.
  virtual std::shared_ptr<const Episode> keep(Episode episode) = 0;
};

// Maps an old stack id to the new one when the stack table is rebuilt. None stays none.
using StackMove = std::function<StackId(StackId)>;

std::shared_ptr<const Episode> with_moved_stacks(const Episode& episode, const StackMove& move);

}  // namespace rsvp
