#include "ui/presenter/presenter.h"

#include <fmt/core.h>

#include <exception>

#include "analysis/history/shown_stacks.h"
#include "analysis/profile/selection.h"
#include "analysis/wording/warnings.h"
#include "base/text.h"
#include "ui/episodes/navigation.h"
#include "ui/flame/flame_view.h"
#include "ui/frames/frame_budget.h"
#include "ui/lanes/lanes_view.h"
#include "ui/processes/processes_page_view.h"
#include "ui/threads/threads_page_view.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {
namespace {

constexpr std::uint64_t kTicksPerProfile = 3;
constexpr std::uint64_t kTicksPerThreadOrder = 5;
constexpr std::uint64_t kTicksPerPoll = 5;
constexpr std::uint64_t kNoticeTicks = 60;
constexpr std::uint64_t kSettleTicks = 20;
// Longer than the gap between repeated presses of Esc, or than the delay before a held key repeats.
constexpr std::uint64_t kQuitGuardTicks = 20;

std::shared_ptr<const Snapshot> as_asked(std::shared_ptr<const Snapshot> snapshot, const Query& query) {
  if (!query.with_interpreter_frames || !snapshot->has_interpreter()) return snapshot;
  Snapshot shown = *snapshot;
  show_interpreter(shown, true);
  return std::make_shared<const Snapshot>(std::move(shown));
}

}  // namespace

Presenter::Presenter(ViewServices services, Query query, BackgroundRunner read_files,
                     BackgroundRunner run_actions)
    : services_(std::move(services)),
      run_actions_(std::move(run_actions)),
      code_(services_, followed_by(read_files,
                                   [this] {
                                     renew_detail();
                                     publish();
                                   })),
      frame_costs_(followed_by(std::move(read_files),
                               [this] {
                                 renew_frame_costs();
                                 publish();
                               })),
      excerpts_(services_, run_actions_, [this](Excerpt excerpt) { show_excerpt(std::move(excerpt)); }),
      target_(services_) {
  if (!query.newest && !services_.is_recording) query.newest = kDefaultRollingSamples;
  view_.is_recording = services_.is_recording;
  view_.state.baseline = services_.baseline;
  if (services_.baseline) view_.state.list.order = Order::Change;
  view_.state.query = std::move(query);
  take(services_.snapshot());
  renew_all();
  publish();
}

void Presenter::tick() {
  bool changed = ++ticks_ == notice_until_;
  if (changed) view_.notice.reset();

  if (view_.state.frozen || view_.exit || view_.is_recording) {
    if (ticks_ % kTicksPerPoll == 0) changed = poll_while_static() || changed;
  } else {
    take(services_.snapshot());
    if (view_.exit || ticks_ % kTicksPerThreadOrder == 0 || view_.threads.slots.empty()) {
      view_.threads = make_threads_view(*view_.snapshot);
    }
    update_loads(view_.threads, *view_.snapshot);
    if (view_.exit || ticks_ % kTicksPerProfile == 0) {
      renew_profile();
    } else {
      renew_lanes();
    }
    changed = true;
  }
  if (changed) publish();
}

// Returns whether a frozen view, a recording or an exited target needs a new view.
bool Presenter::poll_while_static() {
  Snapshot live = services_.snapshot();
  if (view_.state.frozen) {
    // Stopping rsvp with Ctrl-Z resumes the target.
    const bool was_resumed =
        std::exchange(saw_pause_, live.is_paused) && !live.is_paused && view_.state.paused;
    if (was_resumed) view_.state.paused = false;
    const bool has_changed = report_pause_warnings(live) || was_resumed || live.sampling != view_.sampling ||
                             live.exit.has_value() != view_.exit.has_value();
    view_.sampling = live.sampling;
    view_.exit = live.exit;
    return has_changed;
  }
  const Snapshot& shown = *view_.snapshot;
  const bool has_changed = live.now != shown.now || live.functions.size() != shown.functions.size() ||
                           live.cpu.total != shown.cpu.total || live.frames.rules != shown.frames.rules;
  if (!has_changed && ticks_ > settled_at_) return false;
  take(std::move(live));
  renew_all();
  read_excerpt_if_needed();
  return true;
}

void Presenter::perform(const Input& input, const std::shared_ptr<const View>& seen) {
  if (view_.state.wants_to_quit) return;
  // The rows may have changed places since the user saw them.
  if (seen && seen->commands_done == view_.commands_done && seen->profile != view_.profile) {
    view_.profile = seen->profile;
    view_.page = seen->page;
    view_.flame = seen->flame;
    view_.threads_page = seen->threads_page;
    view_.processes_page = seen->processes_page;
    renew_detail();
  }
  if (seen && (input.is(Command::Freeze) || input.is(Command::Pause)) &&
      seen->commands_done == view_.commands_done) {
    view_.snapshot = seen->snapshot;
  }
  apply(input.is(Closed::Search) ? Typed{} : input);
  guard_quitting(input);
  read_excerpt_if_needed();
  saw_pause_ = saw_pause_ && view_.state.paused;
  ++view_.commands_done;
  publish();
}

// Panels that can have the focus come first, so that Esc closes the innermost one.
Reply Presenter::offer(const Input& input) {
  ViewState& state = view_.state;
  Reply reply = control_threads_page(input, view_, state);
  if (!reply) reply = control_processes_page(input, view_, state);
  if (!reply) reply = control_lanes(input, view_, state);
  if (!reply) reply = control_flame(input, view_, state);
  if (!reply) reply = code_.control(input, view_, state);
  if (!reply) reply = control_trees(input, view_, state);
  if (!reply) reply = control_focus(input, state);
  if (!reply) reply = control_timeline(input, view_, state);
  if (!reply) reply = control_frame_picks(input, view_, state);
  if (!reply) reply = control_list(input, view_, state);
  if (!reply) reply = control_copying(input, view_);
  if (!reply) reply = control_warnings(input, state);
  if (!reply) reply = control_query(input, view_, state);
  if (!reply) reply = target_.control(input, view_, state, ticks_);
  if (!reply) reply = start_action(input);
  if (!reply) reply = control_pages(input, view_, state);
  return reply;
}

void Presenter::apply(const Input& input) {
  ViewState& state = view_.state;
  const Scope scope_before = state.query.scope;
  const bool was_frozen = state.frozen;
  const bool had_lanes = state.page == Page::Timeline;
  const FunctionId function_before = view_.detail->function;
  Outcome outcome = offer(input).value_or(Outcome{});
  if (state.wants_to_quit) return;
  if (!outcome.notice.empty()) notify({std::move(outcome.notice)});
  if (!takes_focus(state.page) && state.page_has_focus()) state.focus = Focus::List;
  if (had_lanes != (state.page == Page::Timeline)) {
    if (had_lanes) state.lanes.deselect();
    outcome.renew = Renew::All;
  }
  if (state.query.scope != scope_before) state.lanes.deselect();
  if (!outcome.copied.empty())
    view_.clipping = std::make_shared<const Clipping>(Clipping{std::move(outcome.copied)});
  // Pin the function while its detail has the focus, or a new top row would replace it.
  if (state.detail_has_focus() && !state.selected) state.selected = function_before;
  if (!state.detail_has_focus() && state.selected != function_before && !input.is(Command::Return))
    state.trees.cursor = {};
  if (was_frozen && !state.frozen) take(services_.snapshot());

  if (outcome.renew == Renew::Lanes) renew_lanes();
  if (outcome.renew == Renew::Axis) {
    renew_graphs(view_, true);
    view_.threads_page = make_threads_page_view(view_);
    renew_lanes();
  }
  if (outcome.renew == Renew::Detail) renew_detail();
  if (outcome.renew == Renew::Profile) renew_profile();
  if (outcome.renew == Renew::All) {
    renew_graphs(view_);
    renew_all();
  }
  // Drop a selection that has no samples in the new scope, so that the top row is shown.
  if (state.query.scope != scope_before && state.selected && view_.detail->total == Tally{}) {
    state.focus = state.page_has_focus() ? Focus::Page : Focus::List;
    state.selected = {};
    renew_profile();
  }
}

// One Esc too many would quit and lose the history, so Esc quits only after a pause or another key.
void Presenter::guard_quitting(const Input& input) {
  if (view_.state.wants_to_quit && ticks_ < quit_blocked_until_) {
    view_.state.wants_to_quit = false;
    notify({"this is the first screen: to quit, press " + key_hint(Command::Quit) + ", or wait and press " +
            key_hint(Command::Back) + " again"});
  }
  const bool is_escape = input.is(Command::Back) || std::holds_alternative<Closed>(input);
  quit_blocked_until_ = is_escape ? ticks_ + kQuitGuardTicks : 0;
}

void Presenter::resize(Viewport viewport) {
  view_.state.viewport = viewport;
  renew_detail();
  publish();
}

Reply Presenter::start_action(const Input& input) {
  if (input.is(Command::Save) || input.is(Command::SaveHtml)) {
    run_action([save = input.is(Command::Save) ? services_.save_report : services_.save_html_report,
                snapshot = snapshot_in_scope(), query = query_in_range(view_),
                baseline = view_.state.baseline] { return save(*snapshot, query, baseline.get()); });
  } else if (input.is(Command::SaveRecording)) {
    if (!services_.save_recording) return notice("this is a recording already");
    run_action([save = services_.save_recording, snapshot = view_.snapshot] { return save(*snapshot); });
  } else if (input.is(Command::TightenBudget) || input.is(Command::LoosenBudget) ||
             input.is(Command::DropBudget)) {
    return change_budget(*input.command());
  } else if (input.is(Command::ProfileSelf)) {
    if (!services_.profile_self) return notice("another rsvp cannot be started from here");
    run_action(services_.profile_self);
  } else {
    return std::nullopt;
  }
  return Outcome{};
}

Outcome Presenter::change_budget(Command command) {
  const FrameRecord& frames = view_.snapshot->frames;
  if (!frames.source) return notice("no frame has been seen");
  if (frames.expectation == Expectation::Marker)
    return notice("the program's markers give each frame its budget");
  if (view_.exit && !view_.is_recording)
    return notice("the target has exited: save a recording with " + key_hint(Command::SaveRecording) +
                  ", and set the budget in that");
  const unsigned fps = budget_after(command, view_);
  view_.state.episodes.budget_fps = fps;
  const auto budget = fps > 0 ? std::optional(Duration(std::chrono::seconds(1)) / fps) : std::nullopt;
  const std::string words =
      budget ? fmt::format("a budget of {} ({} fps)", time_text(*budget), fps) : "the program's own pace";
  // Only the last one that was asked for matters.
  std::exchange(budget_change_, {}).request_stop();
  run_action(
      [set = services_.set_frame_budget, budget, stop = budget_change_.get_token(),
       text =
           (view_.is_recording ? "all frames are judged by " : "frames from now on are judged by ") + words] {
        set(budget, stop);
        return text;
      },
      budget_change_.get_token());
  if (view_.is_recording) notify_until_done("reading the recording again, for " + words);
  return {};
}

void Presenter::stop_reading() {
  budget_change_.request_stop();
  excerpts_.stop();
}

void Presenter::read_excerpt_if_needed() {
  if (excerpts_.read_if_needed(view_)) notify_until_done("reading that part of the recording");
}

void Presenter::show_excerpt(Excerpt excerpt) {
  view_.excerpt = std::move(excerpt);
  view_.notice.reset();
  // What was traced without its samples is traced again.
  if (auto& traced = view_.state.episodes.traced; traced && traced->id == view_.state.query.scope.episode)
    view_.state.query.scope = {Scope::Kind::Episode, traced->id = {traced->id.value + 1}};
  renew_graphs(view_);
  renew_all();
  read_excerpt_if_needed();
  publish();
}

void Presenter::run_action(std::function<std::string()> action, std::stop_token stop) {
  run_actions_([this, action = std::move(action), stop = std::move(stop)] {
    Notice outcome;
    try {
      outcome.text = action();
    } catch (const std::exception& failure) {
      outcome = {.text = failure.what(), .is_failure = true};
    }
    return [this, outcome, stop] {
      if (stop.stop_requested()) return;
      notify(outcome);
      publish();
    };
  });
}

void Presenter::notify(Notice notice) {
  notice.text = printable(notice.text);
  notice_until_ = ticks_ + (notice.is_failure ? 2 * kNoticeTicks : kNoticeTicks);
  view_.notice = std::move(notice);
}

// The notice of the outcome replaces it.
void Presenter::notify_until_done(std::string text) {
  notify({std::move(text)});
  notice_until_ = 0;
}

// A frozen view does not show new warnings, so those about a pause appear once as a notice.
bool Presenter::report_pause_warnings(const Snapshot& live) {
  std::string text;
  for (const Warning& warning : live.warnings) {
    if (is_about_a_pause(warning) && !view_.is_recording && reported_warnings_.insert(warning.code).second)
      text += (text.empty() ? "" : "; ") + text_of(warning);
  }
  if (!text.empty()) notify({.text = text, .is_failure = true});
  return !text.empty();
}

void Presenter::take(Snapshot snapshot) {
  report_pause_warnings(snapshot);
  // A recording that is judged anew has other hitches.
  if (view_.is_recording && view_.snapshot && snapshot.frames.rules != view_.snapshot->frames.rules) {
    view_.state.query.scope = {};
    view_.excerpt = {};
  }
  if (!view_.exit && !view_.is_recording) settled_at_ = ticks_ + kSettleTicks;
  if (view_.is_recording) sum_samples(snapshot);
  view_.sampling = snapshot.sampling;
  view_.exit = snapshot.exit;
  view_.snapshot = std::make_shared<const Snapshot>(std::move(snapshot));
  renew_graphs(view_);
}

void Presenter::renew_all() {
  view_.threads = make_threads_view(*view_.snapshot);
  renew_profile();
}

std::shared_ptr<const Snapshot> Presenter::snapshot_in_scope() const {
  if (view_.page->path && !view_.state.lanes.slice) return view_.page->path->snapshot;
  const std::optional<TimeRange> time = selected_time(view_);
  return time ? view_.snapshot_of(*time) : view_.snapshot;
}

void Presenter::renew_profile() {
  reveal_crash(*view_.snapshot, view_.state);
  view_.page = std::make_shared<const PageView>(make_page_view(view_, explainer_));
  view_.profile = std::make_shared<const ProfileView>(
      make_profile_view(as_asked(snapshot_in_scope(), view_.state.query), query_in_range(view_), view_.state,
                        view_.profile.get()));
  view_.threads_page = make_threads_page_view(view_);
  view_.processes_page = make_processes_page_view(view_);
  renew_frame_costs();
  renew_detail();
}

void Presenter::renew_frame_costs() {
  view_.frame_costs = view_.state.list.per_frame ? frame_costs_.costs_of(view_.profile) : nullptr;
}

void Presenter::renew_detail() {
  view_.detail = std::make_shared<const DetailView>(make_detail_view(*view_.profile, view_.state));
  view_.code = code_.make_view(view_);
  view_.flame = make_flame_view(view_);
  renew_lanes();
}

void Presenter::renew_lanes() {
  view_.lanes = make_lanes_view(view_);
  if (view_.lanes) view_.state.lanes.first_lane = view_.lanes->first;
}

void Presenter::publish() {
  published_ = std::make_shared<const View>(view_);
}

}  // namespace rsvp::ui
