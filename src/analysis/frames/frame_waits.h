#pragma once

#include <span>
#include <vector>

#include "analysis/history/snapshot.h"

namespace rsvp {

// Where a frame waited: the call sites of its own thread, and those of the thread that it waited for, if that
// one was waiting too. Call sites tell a limiter from a stall even where both are one function's usleep.
struct WaitSite {
  StackId own;
  StackId other;

  // Without root, only some paths get as far as the other thread.
  bool matches(const WaitSite& site) const {
    return own == site.own && (other == site.other || !other || !site.other);
  }
};

// A frame's waits at one site.
struct SiteWaits {
  struct Span {
    Timestamp begin;
    Timestamp end;

    Duration length() const { return end - begin; }
  };
  enum class Purpose : std::uint8_t {
    Stall,    // for a disk, a mutex or a busy thread
    Display,  // or the GPU
    Pacing,   // by what it calls: a toolkit's wait for events, or a limiter that spins
    Open,     // a sleep, a poll or a read, which only the loop's habits can explain
    Spin,     // no wait, but polling of the clock, which the loop's habits may show to be its limiter
  };

  WaitSite site;
  WaitKind kind = WaitKind::Unknown;
  Purpose purpose = Purpose::Stall;
  std::vector<Span> spans;  // oldest first
  Duration time{};
  ProcessId process;  // of the frame

  bool is_open() const { return purpose == Purpose::Open || purpose == Purpose::Spin; }
  Duration mean() const { return time / std::ssize(spans); }
};

// How a frame's critical path was spent, other than in running.
struct FrameWaits {
  Duration length{};
  std::vector<SiteWaits> sites;
  Duration runnable{};
  Duration unknown{};  // in waits without a stack, or not traced at all

  Duration time_for(SiteWaits::Purpose purpose) const;
};

FrameWaits waits_in(const Snapshot& snapshot, const EpisodeSource& episodes, ThreadId thread, Timestamp begin,
                    Timestamp end);

// Whether the process's other threads used little CPU time, so that a wait cannot have been for their work.
bool was_program_quiet(const Snapshot& snapshot, const SiteWaits& waits);

// The calls that lead to a wait, less those at its inner end that it shares with another. Those are helpers
// that do the waiting, such as SDL_Delay.
std::vector<FunctionId> callers_of(const Snapshot& snapshot, StackId wait, StackId other);
bool starts_with_calls(std::span<const FunctionId> stack, std::span<const FunctionId> calls);
// Whether the function that makes a wait also leads to the other, as a loop leads to its limiter.
bool is_made_by_loop_of(const Snapshot& snapshot, StackId wait, StackId other);

bool waits_for_input(const Snapshot& snapshot, StackId stack);

}  // namespace rsvp
