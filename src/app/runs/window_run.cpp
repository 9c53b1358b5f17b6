#include <fmt/core.h>
#include <unistd.h>

#include <thread>

#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "app/cli/messages.h"
#include "app/outputs/window_saves.h"
#include "app/runs/opened_file.h"
#include "app/runs/runs.h"
#include "app/runs/terminal_view.h"
#include "model/warn.h"
#include "platform/clock.h"
#include "platform/invoking_user.h"
#include "platform/signals.h"
#include "platform/system.h"
#include "symbols/disasm/code_reader.h"
#include "ui/dialogs/question.h"

namespace rsvp {
namespace {

// sudo keeps DISPLAY, but X looks for its key in root's home.
void borrow_display_key() {
  const auto user = invoking_user();
  if (!user || user->home.empty()) return;
  if (const std::string key = user->home + "/.Xauthority"; access(key.c_str(), R_OK) == 0)
    setenv("XAUTHORITY", key.c_str(), 0);
}

// What is the same for every source of events.
ViewServices common_services(const SourceReader& read_source, std::shared_ptr<const PinnedProfile> baseline,
                             const Options& options) {
  const Timestamp end = options.duration ? monotonic_now() + *options.duration : Timestamp::max();
  const auto saver = [read_source,
                      command_lines = options.command_lines()](std::string (*save)(const Report&)) {
    return [=](const Snapshot& snapshot, const Query& query, const PinnedProfile* pinned) {
      return save({snapshot, query, read_source, pinned, command_lines});
    };
  };
  return {.read_source = read_source,
          .save_report = saver(save_report),
          .profile_self =
              [] {
                return fmt::format("started another rsvp (PID {}) on this one",
                                   launch_profiler_of_self().value);
              },
          .interrupted = [end] { return interrupt_requested() || monotonic_now() >= end; },
          .baseline = std::move(baseline),
          .code = make_code_reader(nullptr),
          .save_html_report = saver(save_html_report)};
}

// What is the same for every history that is still growing.
void add_live_services(ViewServices& services, LiveHistory& history, SavableRecording& recording,
                       std::function<Timestamp()> now) {
  services.snapshot = [&] { return history.snapshot(); };
  services.save_recording = [&](const Snapshot& snapshot) { return recording.save(snapshot.root().target); };
  services.set_frame_budget = [&](std::optional<Duration> budget, const std::stop_token& /*stop*/) {
    history.set_frame_target(budget);
    recording.set_frame_target(budget);
  };
  services.mark_scene = [&history, now = std::move(now)](const std::string& name, bool begins) {
    history.sink()({begins ? Event{now(), SceneBegan{name}} : Event{now(), SceneEnded{name}}});
  };
}

void show_pipe(Frontend& view, Playback& playback, ViewServices services, const FrameRules& rules,
               const Options& options) {
  SavableRecording recording(rules, options.command_lines());
  LiveHistory history({}, rules, [&](const Events& events) { recording.add(events); });
  history.add(playback.take_first_events());
  const std::jthread reader([&](const std::stop_token& stop) {
    name_own_thread("rsvp-reader");
    playback.play([&](const Events& events) { history.add(events); }, [&] { return stop.stop_requested(); });
    // Otherwise the view would look live.
    if (!history.snapshot().exit) history.sink()({{{}, warning("pipe_ended")}});
  });

  add_live_services(services, history, recording, [&] { return history.snapshot().now; });
  view.run(services, options.query);
}

std::unique_ptr<Frontend> open_terminal_instead(const Options& options) {
  // Whoever names a format is waiting for a report.
  if (options.default_format != &kFormats.front() || isatty(STDOUT_FILENO) != 1) return nullptr;
  auto terminal = std::make_unique<TerminalView>();
  if (terminal->is_in_background()) throw Error("no live view for a background job, unless with --terminal");
  return terminal;
}

bool ask_for_ptrace(Frontend& view, const std::string& refusal) {
  ui::Question question({.title = "USE PTRACE?",
                         .reason = fmt::format("rsvp cannot use perf events: {}.", refusal),
                         .risk = fmt::format("ptrace works here, but {}.", kPtraceRisk),
                         .no = "Leave the program alone",
                         .yes = "Use ptrace, as --sampler ptrace does"});
  return view.run(question, interrupt_requested) && question.is_yes();
}

}  // namespace

std::unique_ptr<Frontend> try_to_open_view(const Options& options) {
  if (!options.outputs.empty() || !options.checks.empty()) return nullptr;
  std::string no_window;
  try {
    if (options.terminal) return std::make_unique<TerminalView>();
    borrow_display_key();
    return std::make_unique<Window>(options.geometry);
  } catch (const Error& error) {
    no_window = error.what();
  }
  try {
    auto terminal = options.terminal ? nullptr : open_terminal_instead(options);
    // On a server, nobody expects a window.
    const bool expects_window =
        options.geometry || std::getenv("DISPLAY") != nullptr || std::getenv("WAYLAND_DISPLAY") != nullptr;
    if (!terminal || expects_window) tell_user(no_window);
    return terminal;
  } catch (const Error& error) {
    tell_user(no_window);
    tell_user(error.what());
    return nullptr;
  }
}

void run_in_view(Frontend& view, ChosenTarget& target, const Options& options) {
  auto baseline = load_baseline(options);
  SavableRecording recording(options.frame_rules.over({}), options.command_lines());
  Attachment attachment(
      target, options, {}, [&](const Events& events) { recording.add(events); },
      [&](const std::string& refusal) { return ask_for_ptrace(view, refusal); });
  ViewServices services = common_services(attachment.source_reader(), std::move(baseline), options);
  add_live_services(services, attachment.history(), recording, monotonic_now);
  services.code = make_code_reader(&target.process);
  services.set_rate = [&](unsigned rate_hz) { attachment.capture().set_rate(rate_hz); };
  services.choose_frame_function = [&](const std::string& name) {
    attachment.capture().choose_frame_function(name);
  };
  services.watch_heap = [&] { attachment.capture().watch_heap(); };
  services.pause_target = [&](bool paused) { attachment.capture().set_paused(paused); };
  view.run(services, options.query);
}

void run_in_view(Frontend& view, Playback& playback, std::shared_ptr<const PinnedProfile> baseline,
                 const Options& options) {
  const FrameRules rules = options.frame_rules.over(playback.rules());
  ViewServices services = common_services(playback.source_reader(), std::move(baseline), options);
  services.read_source = playback.source_reader(true);
  if (playback.file().is_regular()) {
    OpenedFile file(options.recording, playback, rules);
    services.snapshot = [&] { return file.snapshot(); };
    services.set_frame_budget = std::bind_front(&OpenedFile::set_frame_target, &file);
    services.read_until = std::bind_front(&OpenedFile::read_until, &file);
    services.is_recording = true;
    view.run(services, options.query);
  } else {
    show_pipe(view, playback, std::move(services), rules, options);
  }
  if (playback.damage()) tell_user(*playback.damage());
}

}  // namespace rsvp
