// Opens a recording as the window does, and gives it commands. Prints the numbers of samples and of distinct
// stacks, and then the median and the longest milliseconds from each command to its finished view.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/history/history.h"
#include "app/runs/playback.h"
#include "platform/clock.h"
#include "ui/presenter/presenter.h"

namespace rsvp::ui {
namespace {

struct Change {
  std::string_view name;
  Input input;
};

// They end where they began.
std::vector<Change> tour_of_changes() {
  return {
      {"select", Command::SelectNext},
      {"outgoing tree", Command::ToggleDirection},
      {"incoming tree", Command::ToggleDirection},
      {"source", Command::ToggleSource},
      {"tree", Command::ToggleSource},
      {"merge", Command::Merge},
      {"undo the merge", Command::ClearMerges},
      {"merge libraries", Command::MergeLibraries},
      {"undo the merge", Command::ClearMerges},
      {"only my code", Command::OnlyOwnCode},
      {"undo the merge", Command::ClearMerges},
      {"collapse recursion", Command::CollapseRecursion},
      {"expand recursion", Command::CollapseRecursion},
      {"kernel frames", Command::ToggleKernel},
      {"no kernel frames", Command::ToggleKernel},
      {"group by module", Command::GroupByModule},
      {"ungroup", Command::GroupByModule},
      {"pin a baseline", Command::PinBaseline},
      {"drop the baseline", Command::DropBaseline},
      {"flame graph", Command::ToggleFlame},
      {"bottom-up flame graph", Command::ToggleDirection},
      {"flame graph", Command::ToggleDirection},
      {"list", Command::ToggleFlame},
      {"wait mode", Command::NextMode},
      {"wall mode", Command::NextMode},
      {"memory mode", Command::NextMode},
      {"cpu mode", Command::NextMode},
      {"open the search", Command::Search},
      {"search", Typed{"py"}},
      {"close the search", Command::Back},
      {"a range of time", Command::ExtendFarLeft},
      {"all of the time", Command::Back},
      {"timeline", Command::ShowTimeline},
      {"threads", Command::ShowThreads},
      {"one thread", Command::Enter},
      {"all threads", Command::Return},
      {"overview", Command::ShowOverview},
      {"top", Command::FollowTop},
  };
}

void measure(const std::string& path) {
  constexpr int kTours = 9;
  Playback playback(path);
  History history(kOpenedFileLimits, playback.rules());
  playback.play([&](const Events& events) { history.add(events); }, [] { return false; });
  const Snapshot snapshot = history.snapshot();
  fmt::print("{} {}\n", snapshot.cpu.recent.size(), make_profile(snapshot, {}).stacks.size());

  const auto no_tasks = [](const BackgroundTask&) {};
  Presenter presenter({.snapshot = [&] { return Snapshot(snapshot); }, .is_recording = true}, {}, no_tasks,
                      no_tasks);
  std::map<std::string_view, std::vector<Duration>> times;
  for (int tour = 0; tour < kTours; ++tour) {
    for (const Change& change : tour_of_changes()) {
      const Timestamp start = monotonic_now();
      presenter.perform(change.input);
      times[change.name].push_back(monotonic_now() - start);
    }
  }
  for (auto& [name, taken] : times) {
    std::ranges::sort(taken);
    fmt::print("{:.2f} {:.2f} {}\n", to_milliseconds(taken[taken.size() / 2]), to_milliseconds(taken.back()),
               name);
  }
}

}  // namespace
}  // namespace rsvp::ui

int main(int argc, char** argv) try {
  rsvp::ui::measure(argc > 1 ? argv[1] : "-");
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
