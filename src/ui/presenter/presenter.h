#pragma once

#include <functional>
#include <memory>
#include <set>

#include "ui/code/code_presenter.h"
#include "ui/functions/frame_cost_store.h"
#include "ui/presenter/excerpt_reader.h"
#include "ui/presenter/target_control.h"

namespace rsvp::ui {

inline constexpr std::chrono::milliseconds kTickInterval{100};

// Turns inputs and snapshots into immutable views. It has no thread, clock or toolkit: time is counted in
// ticks and slow work goes to the two runners, so a test can drive it step by step.
//
//   input --> controllers --> ViewState --+
//                                         +--> graphs --> profile, pages --> detail --> lanes --> View
//   tick ---> Snapshot -------------------+
//
// A controller changes the state and names the first stale stage (see Renew). The stages before that one are
// shared with the previous view. In a live run every tick renews the graphs, and every third the profile.
class Presenter {
 public:
  Presenter(ViewServices services, Query query, BackgroundRunner read_files, BackgroundRunner run_actions);

  // To be called every kTickInterval.
  void tick();

  // `seen` is the view that was on screen at the key press, and the command acts on its rows. If `seen` does
  // not reflect all earlier commands yet, the command acts on the current view.
  void perform(const Input& input, const std::shared_ptr<const View>& seen = {});

  void resize(Viewport viewport);

  // Ends the reading of a recording, so that quitting need not wait for it.
  void stop_reading();

  // The same pointer for as long as nothing changes.
  std::shared_ptr<const View> view() const { return published_; }

 private:
  Reply offer(const Input& input);
  void apply(const Input& input);
  void guard_quitting(const Input& input);
  Reply start_action(const Input& input);
  Outcome change_budget(Command command);
  void read_excerpt_if_needed();
  void show_excerpt(Excerpt excerpt);
  // The outcome of one that was stopped is not shown.
  void run_action(std::function<std::string()> action, std::stop_token stop = {});
  void notify(Notice notice);
  void notify_until_done(std::string text);
  bool report_pause_warnings(const Snapshot& live);

  bool poll_while_static();
  void take(Snapshot snapshot);
  std::shared_ptr<const Snapshot> snapshot_in_scope() const;
  void renew_all();
  void renew_profile();
  void renew_frame_costs();
  void renew_detail();
  void renew_lanes();
  void publish();

  ViewServices services_;
  BackgroundRunner run_actions_;
  CodePresenter code_;
  FrameCostStore frame_costs_;
  ExcerptReader excerpts_;
  TargetControl target_;
  View view_;
  HitchExplainer explainer_;
  std::shared_ptr<const View> published_;

  std::uint64_t ticks_ = 0;
  std::uint64_t notice_until_ = 0;
  std::uint64_t quit_blocked_until_ = 0;
  std::stop_source budget_change_;
  bool saw_pause_ = false;
  std::set<std::string> reported_warnings_;  // codes of the pause warnings already shown
  std::uint64_t settled_at_ = 0;             // names can still arrive for a while after an exit
};

}  // namespace rsvp::ui
