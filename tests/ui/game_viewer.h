#pragma once

#include "drawn_viewer.h"
#include "ui/lanes/lanes_view.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {

// Watches a game whose frames take 16 ms, in which it updates for 3 ms, draws for 5 ms and then sleeps.
class GameViewer : public DrawnViewer {
 protected:
  using Milliseconds = std::chrono::milliseconds;

  GameViewer() { begin_game(); }

  void begin_game(const HistoryLimits& limits = {}) {
    story = test::Story(limits);
    story.add(WaitTracingChanged{{.source = WaitTracing::Source::Stacks, .knows_wakers = true}});
    story.add(FrameSourceChanged{{FrameSource::Kind::Presentation, "present", "uprobe"}});
    story.switches("main", Activity::Running).blocks("audio", WaitKind::Event, "mix;libc.so!poll");
    story.blocks("loader", WaitKind::Lock, "serve;libc.so!sem_wait").frame();
  }

  void frames(int count) {
    for (int i = 0; i < count; ++i) {
      story.samples(3, "main;update;step@5").samples(5, "main;draw;fill@6");
      story.blocks("main", WaitKind::Sleep, "main;pace;libc.so!nanosleep")
          .wait(Milliseconds(8))
          .wakes("main")
          .frame();
      if (i % 6 == 5 || i + 1 == count) story.add(CaughtUp{});
    }
  }

  // A frame of 56 ms, 48 of which it waits for the loader.
  void load() {
    story.samples(3, "main;update;step@5")
        .wakes("loader", "main")
        .blocks("main", WaitKind::Lock, "main;fetch@11;libc.so!sem_wait");
    story.samples(48, "serve;decode@42", "loader")
        .wakes("main", "loader")
        .blocks("loader", WaitKind::Lock, "serve;libc.so!sem_wait");
    story.samples(5, "main;draw;fill@6").frame();
  }

  void save(int milliseconds) { story.samples(milliseconds, "main;autosave;compress@9").frame(); }

  // The hitches begin at 1.6 s, 3.256 s and 4.956 s, and the run ends at 6.612 s.
  void play() {
    frames(100);
    load();
    frames(100);
    save(100);
    frames(100);
    load();
    frames(100);
  }

  void give(Command command) { presenter->perform(command, presenter->view()); }

  std::string text_of(const std::optional<TimeRange>& time) const {
    const Timestamp start = view().snapshot->start;
    return time ? fmt::format("{:.6g}-{:.6g}", to_milliseconds(time->after - start),
                              to_milliseconds(time->until - start))
                : "none";
  }
  std::string pick() const { return text_of(picked_time(view())); }

  // The point for a time, in the first area of the last frame that `wanted` accepts.
  template <class Wanted>
  MouseEvent point_at(double seconds, Wanted wanted) {
    const Canvas canvas = screen.draw(view(), 10);
    const auto area = std::ranges::find_if(
        canvas.areas(), [&](const Area& each) { return each.takes_clicks && wanted(each.spot); });
    if (area == canvas.areas().end()) {
      ADD_FAILURE() << "there is no such area";
      return {};
    }
    const TimeRange& axis = view().timeline->axis;
    const double share =
        (seconds - to_seconds(axis.after - view().snapshot->start)) / to_seconds(axis.length());
    return {MouseEvent::Kind::Move, area->box.x + static_cast<int>(share * area->box.width),
            area->box.middle()};
  }

  void send_as(MouseEvent::Kind kind, MouseEvent event) {
    event.kind = kind;
    send(event);
  }

  void click_at(const MouseEvent& point) {
    send_as(MouseEvent::Kind::Press, point);
    send_as(MouseEvent::Kind::Release, point);
  }
};

}  // namespace rsvp::ui
