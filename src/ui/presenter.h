#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "ui/keys.h"
#include "ui/view.h"
#include "ui/window.h"

namespace rsvp::ui {

inline constexpr std::chrono::milliseconds kTickInterval{100};

// Work that may wait for a disk. It runs elsewhere, and returns what is then to be done on the presenter's
// own thread.
using Errand = std::function<std::function<void()>()>;
using ErrandRunner = std::function<void(Errand)>;

// Turns commands and snapshots into views. It has no thread, clock or toolkit of its own.
class Presenter {
 public:
  Presenter(ViewServices services, Query query, ErrandRunner read_files, ErrandRunner run_actions);

  // To be called every kTickInterval.
  void tick();

  // `seen` was on the screen when the key was pressed, and is what the command acts on. Where it does not
  // show all earlier commands yet, the command acts on their outcome.
  void perform(Command command, const std::shared_ptr<const View>& seen = {});

  void resize(Room room);

  // The same pointer for as long as nothing changes.
  std::shared_ptr<const View> view() const { return published_; }

 private:
  void apply(Command command);
  void browse(Command command);
  void move_selection(std::ptrdiff_t rows);
  void merge_selected();
  void step_rate(bool up);
  void toggle_freeze();
  void run_action(std::function<std::string()> action);
  void notify(Notice notice);

  bool watch_while_still();
  void take(Snapshot snapshot);
  std::shared_ptr<const Snapshot> snapshot_in_scope() const;
  void renew_all();
  void renew_profile();
  void renew_detail();
  std::shared_ptr<const SourceText> find_source(FileId file, ModuleId module);
  void publish();

  ViewServices services_;
  ErrandRunner read_files_;
  ErrandRunner run_actions_;
  View view_;
  HitchExplainer explainer_;
  std::shared_ptr<const View> published_;
  std::unordered_map<FileId, std::shared_ptr<const SourceText>> sources_;  // null while being read

  std::uint64_t ticks_ = 0;
  std::uint64_t notice_until_ = 0;
  std::uint64_t settled_at_ = 0;  // names can still arrive for a while after an exit
  unsigned asked_rate_hz_ = 0;
  std::uint64_t asked_rate_until_ = 0;
};

}  // namespace rsvp::ui
