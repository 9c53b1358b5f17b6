#include <fmt/core.h>

#include "analysis/wording/wording.h"
#include "base/text.h"
#include "ui/resources/resources.h"
#include "ui/screen/bars.h"

namespace rsvp::ui {
namespace {

std::string target_name(const View& view) {
  return keep_start(printable(file_name_of(view.snapshot->root().target.path)), 24);
}

std::string exit_sentence(const View& view) {
  return target_name(view) + " " + exit_text(*view.exit);
}

Phrase calls_phrase(const Rates& rates) {
  if (rates.system_calls) {
    const std::string amount = (rates.system_calls_estimated ? "~" : "") + amount_text(*rates.system_calls);
    const Phrase mach_part =
        rates.mach_calls ? optional_part(7, label(", ") + figure(padded(amount_text(*rates.mach_calls), 5)) +
                                                label(" Mach"))
                         : Phrase();
    return figure(padded(amount, 6)) + per_second(*rates.system_calls, "syscall") + mach_part;
  }
  if (rates.io && !rates.io->is_disk_only)
    return figure(padded(amount_text(rates.io->calls), 5)) + per_second(rates.io->calls, "read/write call");
  return label("  syscalls unknown");
}

// Its optional parts rank above `rank`, and so are dropped first.
Phrase cpu_phrase(const View& view, int rank = 0) {
  const std::optional<Rates>& rates = view.resources->shown;
  const Phrase title = heading("CPU ") + optional_part(rank + 1, totals_label(view) + time_label(view));
  if (!rates) return title + label(kUnknownFigure);
  const unsigned cores = std::max(1U, view.snapshot->root().target.cores);
  const double share = std::min(1.0, rates->cpu_load / cores);
  return title + Phrase(fmt::format("{:3.0f}% ", rates->cpu_load * 100), theme::kBright, true) +
         optional_part(rank + 5, label("of a core ")) +
         optional_part(rank + 1, meter(share, 8, theme::kAccent)) +
         optional_part(rank + 3, figure(fmt::format(" {:3.0f}%", share * 100)) +
                                     label(" of " + counted(cores, "core") + " ")) +
         optional_part(rank + 2, calls_phrase(*rates));
}

// The run goes on after the root's exit for as long as another process lives.
Phrase early_exit_phrase(const View& view) {
  const std::optional<ExitStatus>& exit = view.snapshot->root().exit;
  return exit ? optional_part(3, label("  " + target_name(view) + " " + exit_text(*exit))) : Phrase();
}

Phrase recording_phrase(const View& view) {
  const Snapshot& snapshot = *view.snapshot;
  return Phrase("RECORDING ", theme::kAccent, true) + figure(duration_text(snapshot.now - snapshot.start)) +
         label(" of ") + heading(target_name(view)) +
         optional_part(2, label(snapshot.exit ? ", which " + exit_text(*snapshot.exit) : "")) +
         optional_part(1, label("   ") + cpu_phrase(view, 2));
}

// Prominent, because a user who forgets the pause will think that the target hangs.
void draw_pause_banner(Canvas& canvas, const Box& box, const View& view) {
  canvas.fill(box, theme::kWarning, Role::Selected);
  const auto dark = [](std::string text, bool bold) {
    return Phrase(std::move(text), theme::kBackground, bold);
  };
  canvas.spread(
      box.inset(canvas.cell),
      dark("TARGET PAUSED", true) +
          optional_part(1, dark("  " + target_name(view) + " does not run until you resume it", false)),
      acting(Command::Freeze, dark(key_hint(Command::Freeze) + " resume", true)));
}

Phrase activity_phrase(const Metrics& metrics, const View& view, double frames_per_second) {
  if (view.state.frozen) return {padded("FROZEN", 8), theme::kAccent, true};
  if (view.exit) return {padded("EXITED", 8), theme::kHot, true};
  const std::optional<Rates>& rates = view.resources->recent;
  const std::string load = rates ? whole_percent(rates->profiler_load) : kUnknownFigure;
  const Phrase cost = label("· rsvp uses " + padded(load, 3));
  if (metrics.in_terminal) return optional_part(4, cost);
  return optional_part(2, cost) +
         optional_part(6, label(fmt::format(" CPU at {:2.0f} fps", frames_per_second)));
}

// It pulses while samples arrive.
void draw_activity_light(Canvas& canvas, const Box& box, const View& view) {
  using std::chrono_literals::operator""ms;
  const Snapshot& snapshot = *view.snapshot;
  const bool sampling =
      !snapshot.cpu.recent.empty() && snapshot.now - snapshot.cpu.recent.back().time < 500ms;
  const bool lit = (snapshot.now - snapshot.start) / 500ms % 2 == 0;
  Colour colour = sampling ? theme::kRunning.faded(lit ? 255 : 150) : theme::kFaint;
  if (view.exit) colour = theme::kHot;
  if (view.state.frozen) colour = theme::kAccent;
  const float radius = static_cast<float>(canvas.cell) / 2;
  canvas.add(CircleShape{
      {static_cast<float>(box.right()) - radius, static_cast<float>(box.middle())}, radius, 0, colour});
}

}  // namespace

void draw_header(Canvas& canvas, Box& screen, const View& view, double frames_per_second) {
  Messages messages(canvas, screen.width);
  if (view.exit && !view.snapshot->exit) messages.add(exit_sentence(view) + " after the freeze", theme::kHot);
  messages.add(view.profile->warnings, Topic::Recording).add(view.profile->warnings, Topic::Cpu);
  Box box = screen.take_top(canvas.strip() + canvas.gap() + messages.height());
  canvas.begin_panel(box);
  messages.draw(canvas, box);
  if (view.state.paused && !view.exit) return draw_pause_banner(canvas, box, view);
  if (view.is_recording) {
    return canvas.spread(box.inset(canvas.cell), recording_phrase(view),
                         hint_within(Command::Save, "save") + label("  ") +
                             optional_part(5, hint_before(Command::ListCommands, "commands") + label("  ")) +
                             hint_before(Command::Help, "help"));
  }
  if (view.state.frozen) canvas.fill(box, theme::kSelection, Role::Selected);
  if (view.snapshot->exit && !view.state.frozen) canvas.fill(box, theme::kHot.faded(30), Role::Tint);

  Box line = box.inset(canvas.cell);
  draw_activity_light(canvas, line.take_right(2 * canvas.cell), view);
  const Phrase space = label(" ") + optional_part(8, label(" "));
  Phrase keys = hint_within(Command::Freeze, view.state.frozen ? "unfreeze" : "freeze") + space +
                optional_part(1, hint_within(Command::Save, "save") + space);
  if (!canvas.in_terminal)
    keys += optional_part(
                2, hint_within(Command::ProfileSelf, "profile") + optional_part(4, plain(" rsvp")) + space) +
            optional_part(7, hint_before(Command::Enlarge, "scale") + space) +
            optional_part(5, hint_before(Command::ListCommands, "commands") + space) +
            hint_before(Command::Help, "help") + space;
  const Phrase left = view.snapshot->exit ? Phrase(exit_sentence(view), theme::kHot, true) +
                                                optional_part(9, label("  showing its last data"))
                                          : cpu_phrase(view) + early_exit_phrase(view);
  canvas.spread(line, left, keys + activity_phrase(canvas, view, frames_per_second));
}

}  // namespace rsvp::ui
