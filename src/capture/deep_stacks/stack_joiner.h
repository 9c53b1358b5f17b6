#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "capture/deep_stacks/stack_reader.h"
#include "capture/process/stack_pipeline.h"

namespace rsvp {

// perf copies only the innermost part of a stack. This adds the outer frames to a sample whose walk ran out
// of that copy, by resuming the walk on the words that OuterStack trusts for the sample's moment:
//
//   stack pointer          cut                            thread entry
//   |---- perf's copy ------|---- pages that StackReader reads ----|
//
// The evidence comes from later reads, so the sample is queued until it is joined, the outer frames prove to
// have changed, or the wait times out. In the last two cases it stays truncated. Later samples queue behind
// it, so all leave in order of time. For the capture thread only.
class StackJoiner {
 public:
  using PassOn = std::function<void(Timestamp, Sample)>;
  StackJoiner(const Process& process, StackPipeline& stacks, PassOn pass_on)
      : process_(process), stacks_(stacks), pass_on_(std::move(pass_on)) {}

  // `cut` is where its walk ran out of the copy, if it did.
  void add(Timestamp time, Tid tid, Sample sample, const std::optional<WalkState>& cut);

  // Passes on what need not wait any longer. All samples up to `now` must have been added.
  void settle(Timestamp now);
  // Passes on everything, as before the code is replaced by an exec.
  void flush();
  // Like flush(), after one last read of the stacks.
  void finish();

  // The time of the oldest queued sample.
  std::optional<Timestamp> waiting_since() const;

 private:
  struct Waiting {
    Timestamp time;
    Tid tid;
    Sample sample;
    std::optional<WalkState> cut;  // until it is joined or given up
  };
  struct DeepThread {
    Timestamp sampled_at;
    WalkState last_cut;
    Duration steady_for{};  // deep time since its outer frames were last found changed
    bool needs_pages = true;
    OuterStack stack;
  };
  enum class Outcome : std::uint8_t { Joined, Undecided, Unsteady };

  void take_reads();
  void join_waiting(Timestamp now);
  Outcome join(Waiting& waiting, const WalkState& cut, DeepThread& thread);
  void plan_reads(Timestamp now);
  void pass_on();

  const Process& process_;
  StackPipeline& stacks_;
  PassOn pass_on_;
  std::deque<Waiting> waiting_;
  std::map<Tid, DeepThread> threads_;
  Duration unspent_deep_time_{};
  std::optional<StackReader> reader_;  // from the first deep sample on
};

}  // namespace rsvp
