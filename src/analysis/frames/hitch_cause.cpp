#include "analysis/frames/hitch_cause.h"

#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

Episode mean_frame_of(const Hitch& hitch) {
  const Episode& all = *hitch.episode;
  const auto shrunk = [&](Timestamp time) { return all.begin + (time - all.begin) / hitch.frames; };
  Episode mean{.thread = all.thread, .begin = all.begin, .end = shrunk(all.end), .path = all.path};
  for (PathStep& step : mean.path) {
    step.begin = shrunk(step.begin);
    step.end = shrunk(step.end);
    for (StackWeight& weight : step.weights) weight.tally.weight /= hitch.frames;
  }
  return mean;
}

// Returns the time that it took out.
template <class Test>
Duration take_out(std::vector<StackWeight>& weights, Test test) {
  Duration time{};
  std::erase_if(weights, [&](const StackWeight& weight) {
    const bool is_out = test(weight);
    if (is_out) time += weight.tally.time();
    return is_out;
  });
  return time;
}

template <class Test>
Duration take_out(Episode& frame, Test test) {
  Duration sum{};
  for (PathStep& step : frame.path) {
    const Duration time = std::min(step.length(), take_out(step.weights, test));
    step.end -= time;
    sum += time;
  }
  return sum;
}

}  // namespace

// A frame that misses its turn may wait for the next one, and so for longer than ordinary frames do. That
// wait is an effect. It is told from a cause by being under a period, in a frame that was late without it.
Cause explain(const Snapshot& snapshot, const Hitch& hitch) {
  const auto is_pacing = [](const StackWeight& weight) { return weight.is_pacing; };
  const auto may_await_its_turn = [&](const StackWeight& weight) {
    const bool is_unseen = snapshot[weight.stack].location == kNoStackLocation;
    return weight.is_pacing ||
           (weight.activity == Activity::Waiting &&
            (is_unseen || weight.kind == WaitKind::Sleep ||
             has_function_that(&FunctionClass::waits_for_display, snapshot, weight.stack)));
  };
  Episode frame = mean_frame_of(hitch);
  TypicalPath ordinary = *hitch.ordinary;
  FrameFacts facts{hitch.frames, {}, hitch.is_doubtful};

  Episode without_turn = frame;
  const Duration turn = take_out(without_turn, may_await_its_turn);
  if (turn <= hitch.expected && frame.length() - turn > hitch.expected) {
    ordinary.time -= take_out(ordinary.weights, may_await_its_turn);
    return explain(snapshot, without_turn, hitch.expected, ordinary, facts);
  }
  const Duration usual = take_out(ordinary.weights, is_pacing);
  ordinary.time -= usual;
  // A limiter may fill any part of a period, so only a longer wait has overrun.
  if (const Duration waited = take_out(frame, is_pacing); waited > hitch.expected) {
    const auto frames = std::max<std::int64_t>(1, static_cast<std::int64_t>(ordinary.episodes));
    facts.overrun = std::min(waited - usual / frames, frame.length() - hitch.expected);
  }
  return explain(snapshot, frame, hitch.expected, ordinary, facts);
}

}  // namespace rsvp
