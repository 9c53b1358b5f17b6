#include <thread>

#include "app/outputs/outputs.h"
#include "app/runs/runs.h"
#include "platform/clock.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

// Ctrl-C reaches the rsvp at the other end of a pipe too, which then sends its last events.
constexpr Duration kTimeoutForLastEvents = std::chrono::seconds(1);

Outcome report_on(Playback& playback, const PinnedProfile* baseline, const Options& options) {
  playback.check_is_not_among(options.outputs);
  const FrameRules rules = options.frame_rules.over(playback.rules());
  Outputs outputs(options.outputs, rules, options.command_lines());
  outputs.start_writing();
  History history(outputs.limits(), rules);

  const bool is_pipe = !playback.file().is_regular();
  if (!is_pipe && options.duration) playback.end_after(*options.duration);
  Timestamp end = is_pipe && options.duration ? monotonic_now() + *options.duration : Timestamp::max();
  const auto stops = [&] {
    if (interrupt_requested())
      end = std::min(end, monotonic_now() + (is_pipe ? kTimeoutForLastEvents : Duration{}));
    return monotonic_now() >= end || outputs.have_all_failed();
  };
  playback.play(
      [&](const Events& events) {
        while (outputs.is_behind() && !stops()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
        outputs.record(events);
        history.add(events);
      },
      stops);
  Report report(history.detailed_snapshot(), options.query, playback.source_reader(), baseline,
                options.command_lines());
  report.check(options.checks);
  return outcome_of(outputs.finish(report) && !playback.damage(), report.checks);
}

}  // namespace

Outcome run_on_recording(Options options) {
  auto baseline = load_baseline(options);
  Playback playback(options.recording);
  if (const auto view = try_to_open_view(options)) {
    run_in_view(*view, playback, std::move(baseline), options);
    return outcome_of(!playback.damage());
  }
  print_report_unless_written(options);
  return report_on(playback, baseline.get(), options);
}

}  // namespace rsvp
