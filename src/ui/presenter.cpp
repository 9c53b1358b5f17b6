#include "ui/presenter.h"

#include <algorithm>
#include <array>
#include <exception>

#include "model/text.h"
#include "ui/frame_controls.h"
#include "ui/navigation.h"
#include "ui/steps.h"

namespace rsvp::ui {
namespace {

constexpr std::uint64_t kTicksPerProfile = 3;
constexpr std::uint64_t kTicksPerThreadOrder = 5;
constexpr std::uint64_t kTicksPerWatch = 5;
constexpr std::uint64_t kNoticeTicks = 60;
constexpr std::uint64_t kSettleTicks = 20;
constexpr std::size_t kMostCachedSources = 64;

// Primes, so that sampling does not fall in step with periodic work.
constexpr auto kRateSteps =
    std::to_array<unsigned>({kMinRateHz, 11, 47, 97, 251, 499, kDefaultRateHz, 1999, 4001, 9973, kMaxRateHz});
constexpr auto kRollingSteps =
    std::to_array<std::size_t>({250, 500, 1'000, 2'000, 4'000, kDefaultRollingSamples, 16'000, 32'000, 64'000,
                                128'000, 256'000, 512'000});

Mode mode_after(Mode mode, bool forward) {
  constexpr int kModes = static_cast<int>(Mode::Wall) + 1;
  return static_cast<Mode>((static_cast<int>(mode) + (forward ? 1 : kModes - 1)) % kModes);
}

}  // namespace

Presenter::Presenter(ViewServices services, Query query, ErrandRunner read_files, ErrandRunner run_actions)
    : services_(std::move(services)),
      read_files_(std::move(read_files)),
      run_actions_(std::move(run_actions)) {
  if (!query.newest) query.newest = kDefaultRollingSamples;
  view_.state.query = std::move(query);
  take(services_.snapshot());
  renew_all();
  publish();
}

void Presenter::tick() {
  bool changed = ++ticks_ == notice_until_;
  if (changed) view_.notice.reset();

  if (view_.state.frozen || view_.exit) {
    if (ticks_ % kTicksPerWatch == 0) changed = watch_while_still() || changed;
  } else {
    take(services_.snapshot());
    if (view_.exit || ticks_ % kTicksPerThreadOrder == 0 || view_.threads.slots.empty()) {
      view_.threads = make_threads_view(*view_.snapshot);
    }
    update_loads(view_.threads, *view_.snapshot);
    if (view_.exit || ticks_ % kTicksPerProfile == 0) renew_profile();
    changed = true;
  }
  if (changed) publish();
}

// Whether there is news for a view that is frozen, or whose target has exited.
bool Presenter::watch_while_still() {
  Snapshot live = services_.snapshot();
  if (view_.state.frozen) {
    const bool news = live.sampling != view_.sampling || live.exit.has_value() != view_.exit.has_value();
    view_.sampling = live.sampling;
    view_.exit = live.exit;
    return news;
  }
  const Snapshot& shown = *view_.snapshot;
  const bool news = live.now != shown.now || live.functions.size() != shown.functions.size() ||
                    live.sampled != shown.sampled;
  if (!news && ticks_ > settled_at_) return false;
  take(std::move(live));
  renew_all();
  return true;
}

void Presenter::perform(Command command, const std::shared_ptr<const View>& seen) {
  if (view_.state.wants_to_quit) return;
  // The rows may have changed places since the user saw them.
  if (seen && seen->commands_done == view_.commands_done && seen->profile != view_.profile) {
    view_.profile = seen->profile;
    view_.page = seen->page;
    renew_detail();
  }
  if (seen && command == Command::Freeze && seen->commands_done == view_.commands_done) {
    view_.snapshot = seen->snapshot;
    view_.resources = seen->resources;
    view_.frames = seen->frames;
  }
  apply(command);
  ++view_.commands_done;
  publish();
}

void Presenter::apply(Command command) {
  ViewState& state = view_.state;
  const auto page = static_cast<std::ptrdiff_t>(std::max<std::size_t>(state.room.list_rows, 2) - 1);
  switch (command) {
    case Command::SelectNext:
    case Command::SelectPrevious:
      return move_selection(command == Command::SelectNext ? 1 : -1);
    case Command::PageDown:
    case Command::PageUp:
      return move_selection(command == Command::PageDown ? page : -page);
    case Command::SelectLast:
      return move_selection(std::ssize(view_.profile->rows));
    case Command::FollowTop:
      state.selected = {};
      return renew_detail();
    case Command::ToggleDirection:
      state.outgoing = !state.outgoing;
      state.source = false;
      return renew_detail();
    case Command::ToggleSource:
      state.source = !state.source;
      // Read again, in case a file has been edited or put in place.
      std::erase_if(sources_, [](const auto& entry) { return entry.second != nullptr; });
      return renew_detail();
    case Command::Merge:
      return merge_selected();
    case Command::ClearMerges:
      state.query.merged.clear();
      state.query.merged_names.clear();
      return renew_profile();
    case Command::Freeze:
      return toggle_freeze();
    case Command::RaiseRate:
    case Command::LowerRate:
      return step_rate(command == Command::RaiseRate);
    case Command::MoreSamples:
    case Command::FewerSamples:
      state.query.newest = step_from(kRollingSteps, *state.query.newest, command == Command::MoreSamples);
      return renew_profile();
    case Command::Reset:
      if (view_.exit) return notify({"the target has exited, so these samples are all there will be"});
      state.query.after = view_.snapshot->now;
      return renew_profile();
    case Command::ToggleTraffic:
      state.all_traffic = !state.all_traffic;
      return;
    case Command::Save:
      return run_action([save = services_.save_report, snapshot = snapshot_in_scope(), query = state.query] {
        return save(*snapshot, query);
      });
    case Command::ProfileSelf:
      return run_action(services_.profile_self);
    case Command::NextMode:
    case Command::PreviousMode:
      state.query.mode = mode_after(state.query.mode, command == Command::NextMode);
      return renew_profile();
    case Command::ToggleIdleThreads:
      if (state.query.mode == Mode::Cpu) return notify({"idle threads count only in wait and wall mode"});
      state.query.with_idle_threads = !state.query.with_idle_threads;
      return renew_profile();
    case Command::ToggleFrameFunction:
      return notify({toggle_frame_function(services_, view_)});
    case Command::ToggleScene:
      return notify({toggle_scene(services_, view_)});
    default:
      return browse(command);
  }
}

void Presenter::browse(Command command) {
  ViewState& state = view_.state;
  const Scope before = state.query.scope;
  if (std::string refusal = navigate(command, *view_.page, state); !refusal.empty())
    return notify({std::move(refusal)});
  if (state.wants_to_quit) return;
  renew_profile();
  // A selection that has no part in the new scope would hide what has.
  if (state.query.scope != before && state.selected && view_.detail->self == Tally{}) {
    state.selected = {};
    renew_profile();
  }
}

void Presenter::resize(Room room) {
  view_.state.room = room;
  renew_detail();
  publish();
}

void Presenter::move_selection(std::ptrdiff_t rows) {
  view_.state.selected = function_after(*view_.profile, view_.detail->function, rows);
  renew_detail();
}

void Presenter::merge_selected() {
  const FunctionId function = view_.detail->function;
  if (!function) return;
  const FunctionId caller = heaviest_caller(view_.profile->profile, function);
  if (!caller) {
    return notify({(*view_.profile->snapshot)[function].name + " has no caller to be merged into"});
  }
  view_.state.query.merged.push_back(function);
  if (view_.state.selected) view_.state.selected = caller;
  renew_profile();
}

void Presenter::step_rate(bool up) {
  if (view_.exit) return notify({"the target has exited, so there is nothing to sample"});
  // The sampler takes a moment to confirm a rate, and a quick second key must step on from the first.
  const unsigned from = ticks_ < asked_rate_until_ ? asked_rate_hz_ : view_.sampling.rate_hz;
  asked_rate_hz_ = step_from(kRateSteps, from, up);
  asked_rate_until_ = ticks_ + kSettleTicks;
  if (asked_rate_hz_ != from) services_.set_rate(asked_rate_hz_);
}

void Presenter::toggle_freeze() {
  view_.state.frozen = !view_.state.frozen;
  if (!view_.state.frozen) take(services_.snapshot());
  renew_all();
}

void Presenter::run_action(std::function<std::string()> action) {
  run_actions_([this, action = std::move(action)] {
    Notice outcome;
    try {
      outcome.text = action();
    } catch (const std::exception& failure) {
      outcome = {.text = failure.what(), .is_failure = true};
    }
    return [this, outcome] {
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

void Presenter::take(Snapshot snapshot) {
  if (!view_.exit) settled_at_ = ticks_ + kSettleTicks;
  view_.sampling = snapshot.sampling;
  view_.exit = snapshot.exit;
  view_.resources = std::make_shared<const ResourceView>(make_resource_view(snapshot));
  view_.frames = std::make_shared<const FramesView>(make_frames_view(snapshot));
  view_.snapshot = std::make_shared<const Snapshot>(std::move(snapshot));
}

void Presenter::renew_all() {
  view_.threads = make_threads_view(*view_.snapshot);
  renew_profile();
}

std::shared_ptr<const Snapshot> Presenter::snapshot_in_scope() const {
  return view_.page->path ? view_.page->path->snapshot : view_.snapshot;
}

void Presenter::renew_profile() {
  reveal_crash(*view_.snapshot, view_.state);
  view_.page =
      std::make_shared<const PageView>(make_page_view(view_.snapshot, view_.state, *view_.page, explainer_));
  view_.profile = std::make_shared<const ProfileView>(
      make_profile_view(snapshot_in_scope(), view_.state.query, view_.state.selected));
  renew_detail();
}

void Presenter::renew_detail() {
  view_.detail = std::make_shared<const DetailView>(
      make_detail_view(*view_.profile, view_.state,
                       [this](FileId file, ModuleId module) { return find_source(file, module); }));
}

std::shared_ptr<const SourceText> Presenter::find_source(FileId file, ModuleId module) {
  if (const auto known = sources_.find(file); known != sources_.end()) return known->second;
  if (sources_.size() >= kMostCachedSources) {
    std::erase_if(sources_, [](const auto& entry) { return entry.second != nullptr; });
  }
  sources_[file] = nullptr;
  const Snapshot& snapshot = *view_.profile->snapshot;
  read_files_([this, file, read = services_.read_source, path = snapshot[file],
               owner = module ? snapshot[module] : Module{}] {
    return [this, file, text = read(path, owner)] {
      sources_[file] = text;
      renew_detail();
      publish();
    };
  });
  return nullptr;
}

void Presenter::publish() {
  published_ = std::make_shared<const View>(view_);
}

}  // namespace rsvp::ui
