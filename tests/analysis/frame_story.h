#pragma once

#include "analysis/frames/frame_figures.h"
#include "analysis/frames/hitch_groups.h"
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
    return sleep(ms, WaitKind::Event, "main;wait_events;libglfw.so!?4f00;libc.so!poll");
  }

  // Frames most of which are sleep.
  FrameStory& play(int count, double ms = 16) {
    for (int i = 0; i < count; ++i) usual_work().limit(ms - 4).end_frame();
    return *this;
  }
  FrameStory& limit(double ms) { return sleep(ms, WaitKind::Sleep, "main;run;pace;libc.so!nanosleep"); }
  FrameStory& lack_cpu(double ms) {
    switches("main", Activity::Runnable).wait(from_ms(ms)).switches("main", Activity::Running);
    return *this;
  }
  FrameStory& usual_work() { return work(1, "main;run;tick;physics;collide").work(3, "main;run;tick;draw"); }

  FrameFigures figures() const { return whole_run_figures(snapshot().frames); }
  std::vector<std::string> final_causes() {
    std::vector<std::string> sentences;
    for (const Cause& cause : HitchExplainer().explain_all(finish().snapshot()).causes)
      sentences.push_back(cause.sentence);
    return sentences;
  }
  FrameFigures final_figures() {
    finish();
    return figures();
  }
};

}  // namespace rsvp::test
