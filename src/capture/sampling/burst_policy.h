#pragma once

#include <cstdint>
#include <optional>

#include "capture/process/event_buffer.h"
#include "capture/sources/jitter.h"
#include "capture/sources/sample_source.h"

namespace rsvp {

// Without BPF the clock is on the threads, and costs them time at each switch rather than at each sample. So
// a target that switches very often gets no clock for most of the time, and a faster one in between:
//
//   Continuous            Burst Rest               Burst Rest          Continuous
//   | | | | | | | | | | | |||||                    |||||               | | | | | |      samples
//
// That suits only a steady target. Any other stays Continuous, and gets a warning.
class BurstPolicy {
 public:
  // What the target did since the last reading.
  struct Activity {
    Duration interval{};
    std::uint64_t switches = 0;
    Duration cpu_time{};
    Duration polled_time{};  // the part of it in threads that lived long enough to be polled
  };

  BurstPolicy(EventBuffer& events, SampleSource& source) : events_(events), source_(source) {}

  // `needs_every_moment` is for frames, markers and all else that a rest would lose.
  void note(const Activity& activity, bool needs_every_moment);
  // Until the target has been judged again.
  void stop() { wants_bursts_ = false; }

  // The phase to change to now, if any.
  std::optional<SamplingPhase> due(Timestamp now) const;
  // Once the change, which was started at `since`, is complete.
  void begin(SamplingPhase phase, Timestamp since, Timestamp now);
  Timestamp next_change() const { return next_change_; }

 private:
  void judge(const Activity& activity, bool needs_every_moment);

  EventBuffer& events_;
  SampleSource& source_;
  Activity sum_;
  bool wants_bursts_ = false;
  bool has_rested_ = false;  // since the last judgement
  bool has_warned_of_bursts_ = false;
  bool has_warned_of_cost_ = false;
  SamplingPhase phase_ = SamplingPhase::Continuous;
  Timestamp burst_since_;
  Timestamp next_change_ = Timestamp::max();
  Jitter jitter_;
};

}  // namespace rsvp
