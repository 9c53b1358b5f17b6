#pragma once

#include <fmt/core.h>

#include <cctype>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "support/story.h"
#include "ui/presenter/presenter.h"

namespace rsvp::test {

// Someone who watches a story through a Presenter. Errands wait until the test lets them run.
struct Viewer {
  struct Report {
    Snapshot snapshot;
    Query query;
    std::string baseline;
  };

  Story story;
  std::vector<unsigned> rates_set;
  std::vector<Report> reports;
  std::vector<std::string> frame_functions;
  std::vector<std::string> scene_marks;
  std::string save_failure;
  std::string source_warning;
  std::deque<ui::BackgroundTask> tasks;
  std::optional<ui::Presenter> presenter;

  ViewServices services() {
    return {.snapshot = [this] { return story.snapshot(); },
            .read_source =
                [this](const std::string&, const Module&) {
                  auto text = std::make_shared<SourceText>(SourceText{.warning = source_warning});
                  for (int i = 1; i <= 200; ++i) text->lines.push_back(fmt::format("    code {};", i));
                  return text;
                },
            .set_rate = [this](unsigned rate_hz) { rates_set.push_back(rate_hz); },
            .save_report =
                [this](const Snapshot& snapshot, const Query& query, const PinnedProfile* baseline) {
                  if (!save_failure.empty()) throw Error(save_failure);
                  reports.push_back({snapshot, query, baseline != nullptr ? baseline->label : ""});
                  return std::string("saved rsvp-game-1.txt");
                },
            .profile_self = [] { return std::string("started another rsvp"); },
            .choose_frame_function = [this](const std::string& name) { frame_functions.push_back(name); },
            .mark_scene = [this](const std::string& name,
                                 bool begins) { scene_marks.push_back((begins ? "+" : "-") + name); }};
  }

  void open(const Query& query = {}) { open(services(), query); }

  void open(const ViewServices& chosen, const Query& query) {
    const auto queue = [this](ui::BackgroundTask task) { tasks.push_back(std::move(task)); };
    presenter.emplace(chosen, query, queue, queue);
  }

  // As on a keyboard: an upper-case letter is typed with Shift. No frame is drawn in between.
  void type(std::string_view letters, std::shared_ptr<const ui::View> seen = {}) {
    if (!seen) seen = presenter->view();
    for (const char typed : letters) {
      const auto upper = static_cast<char>(std::toupper(typed));
      presenter->perform(*ui::command_for(typed == upper ? ui::shifted(upper) : ui::letter(upper)), seen);
    }
  }

  void press(ui::Key key) { presenter->perform(*ui::command_for(key), presenter->view()); }
  void press(ui::KeyCode code) { press(ui::Key{code}); }

  void tick(int times) {
    for (int i = 0; i < times; ++i) presenter->tick();
  }

  // Each second has 30 copy-on-write faults, and 7 Mach calls among 18.
  void run_on_a_mac() {
    story.add(SamplingChanged{{.sampler = Sampler::Suspending,
                               .period = Story::kPeriod,
                               .system = System::MacOs,
                               .abilities = abilities_of_suspending(false)}});
    for (std::uint64_t second = 0; second < 3; ++second) {
      story.wait(std::chrono::seconds(1));
      story.add(ResourcesRead{{.minor_faults = 90 * second,
                               .io = IoCounters{.is_disk_only = true},
                               .system_calls = SystemCallCount{18 * second, 0, 7 * second},
                               .copy_on_write_faults = 30 * second}});
    }
    story.add(CaughtUp{});
  }

  void run_tasks() {
    for (; !tasks.empty(); tasks.pop_front()) tasks.front()()();
  }

  const ui::View& view() const { return *presenter->view(); }
  std::string name(FunctionId id) const { return id ? (*view().profile->snapshot)[id].name : "-"; }
  std::string selected() const { return name(view().detail->function); }

  // A rule is "-". A module, or a function that is gone, is in angle brackets.
  std::vector<std::string> rows() const {
    std::vector<std::string> names;
    for (const ui::ListRow& row : view().profile->rows) {
      const bool is_named = row.kind == ui::ListRow::Kind::Module || row.kind == ui::ListRow::Kind::Gone;
      names.push_back(is_named ? "<" + row.name + ">" : name(row.function));
    }
    return names;
  }
};

}  // namespace rsvp::test
