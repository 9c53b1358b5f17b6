#pragma once

#include "analysis/frames/frame_figures.h"
#include "support/story.h"

namespace rsvp::test {

inline constexpr double k60Hz = 1000.0 / 60;

inline Duration from_ms(double milliseconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double, std::milli>(milliseconds));
}

// A program whose main thread has just ended its first frame. The history catches up after each frame.
class FrameStory : public Story {
 public:
  explicit FrameStory(const FrameRules& rules = {}, HistoryLimits limits = {}) : Story(limits, rules) {
    add(WaitTracingChanged{{WaitTracing::Source::Stacks, true}});
    switches("main", Activity::Running);
    add(FrameSourceChanged{{FrameSource::Kind::Markers, "markers"}});
    end_frame();
  }

  FrameStory& end_frame(double expected_ms = 0) {
    frame("main", from_ms(expected_ms)).add(CaughtUp{});
    return *this;
  }

  FrameStory& frames(int count, double ms, double expected_ms = 0) {
    for (int i = 0; i < count; ++i) {
      wait(from_ms(ms));
      end_frame(expected_ms);
    }
    return *this;
  }

  FrameStory& work(int ms, const std::string& stack, const std::string& thread_name = "main") {
    samples(ms, stack, thread_name);
    return *this;
  }

  FrameStory& sleep(double ms, WaitKind kind, const std::string& stack,
                    const std::string& thread_name = "main") {
    blocks(thread_name, kind, stack).wait(from_ms(ms)).wakes(thread_name);
    return *this;
  }

  FrameStory& wait_for_input(double ms) {
    return sleep(ms, WaitKind::Event, "main;wait_events;libc.so!poll");
  }

  // Frames of 16 ms, most of which is sleep.
  FrameStory& play(int count) {
    for (int i = 0; i < count; ++i)
      usual_work().sleep(12, WaitKind::Sleep, "main;run;pace;libc.so!nanosleep").end_frame();
    return *this;
  }
  FrameStory& usual_work() { return work(1, "main;run;tick;physics;collide").work(3, "main;run;tick;draw"); }

  FrameFigures figures() const { return whole_run_figures(snapshot().frames); }
  FrameFigures final_figures() {
    finish();
    return figures();
  }
};

}  // namespace rsvp::test
