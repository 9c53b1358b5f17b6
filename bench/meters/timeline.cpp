// Moves through the timeline of five generated minutes, in a window of 1920x1080. The argument divides the
// numbers of samples and switches. Prints those numbers, and then for each kind of move the median and the
// longest milliseconds from the input to the finished list of shapes.
#include <fmt/core.h>

#include <map>

#include "analysis/history/history.h"
#include "busy_game.h"
#include "platform/clock.h"
#include "ui/lanes/lanes_view.h"
#include "ui/presenter/presenter.h"
#include "ui/screen/screen.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {
namespace {

class TimedViewer {
 public:
  explicit TimedViewer(const Snapshot& snapshot)
      : presenter_({.snapshot = [&] { return Snapshot(snapshot); }, .is_recording = true}, {}, skip_task,
                   skip_task) {
    screen_.resize(1920, 1080);
  }

  void perform(const std::string& name, const Input& input) {
    const Timestamp start = monotonic_now();
    presenter_.perform(input);
    screen_.draw(*presenter_.view(), 0);
    times_[name].push_back(monotonic_now() - start);
    if (screen_.viewport() != presenter_.view()->state.viewport) presenter_.resize(screen_.viewport());
  }

  Duration span() const { return presenter_.view()->timeline->axis.length(); }

  Duration widest() const { return presenter_.view()->timeline->widest; }

  void print() {
    for (auto& [name, taken] : times_) {
      std::ranges::sort(taken);
      fmt::print("{:.2f} {:.2f} {}\n", to_milliseconds(taken[taken.size() / 2]),
                 to_milliseconds(taken.back()), name);
    }
  }

 private:
  static void skip_task(const BackgroundTask& /*task*/) {}

  Presenter presenter_;
  Screen screen_;
  std::map<std::string, std::vector<Duration>> times_;
};

// It ends where it began.
void tour(TimedViewer& viewer) {
  viewer.perform("view: open the timeline", Command::ShowTimeline);
  viewer.perform("view: search", Typed{"step_12"});
  viewer.perform("view: taller", Command::ShowTimeline);
  const auto move = [&](Command zoom) {
    for (Duration span{}; span != viewer.span();) {
      span = viewer.span();
      const std::string name = "axis: " + (span == viewer.widest() ? "all" : time_text(span));
      viewer.perform(name, Command::FarLeft);
      viewer.perform(name, Command::FarRight);
      viewer.perform("zoom", zoom);
    }
  };
  move(Command::ZoomIn);
  move(Command::ZoomOut);
  viewer.perform("view: lower", Command::ShowTimeline);
  viewer.perform("view: clear the search", Command::Back);
  viewer.perform("view: pick a hitch", Command::PickNext);
  viewer.perform("view: next frame", Command::NextFrame);
  for (int i = 0; i < 3; ++i) viewer.perform("view: select a slice", Command::SelectNext);
  viewer.perform("view: next slice", Command::Right);
  viewer.perform("view: go to the waker", Command::Enter);
  viewer.perform("view: back from the waker", Command::Return);
  viewer.perform("view: back to the frame", Command::Back);
  viewer.perform("view: back to the whole run", Command::Back);
  viewer.perform("view: only my code", Command::OnlyOwnCode);
  viewer.perform("view: all code", Command::OnlyOwnCode);
  viewer.perform("view: milliseconds per frame", Command::TogglePerFrame);
  viewer.perform("view: shares again", Command::TogglePerFrame);
  for (const char* mode : {"wait", "wall", "memory", "cpu"})
    viewer.perform(fmt::format("view: {} mode", mode), Command::NextMode);
  viewer.perform("view: close the timeline", Command::Back);
}

void measure(int thinning) {
  using namespace std::chrono_literals;
  constexpr int kTours = 5;
  History history(kOpenedFileLimits);
  BusyGame(1ms * thinning, 300us * thinning).play(5min, [&](const Events& events) { history.add(events); });
  const Snapshot snapshot = history.snapshot();
  std::size_t states = 0;
  for (const Timeline& timeline : snapshot.detail->timelines) states += timeline.entries.size();
  fmt::print("{} {}\n", snapshot.cpu.recent.size(), states / 3);

  TimedViewer viewer(snapshot);
  for (int i = 0; i < kTours; ++i) tour(viewer);
  viewer.print();
}

}  // namespace
}  // namespace rsvp::ui

int main(int argc, char** argv) try {
  rsvp::ui::measure(argc > 1 ? std::stoi(argv[1]) : 1);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
