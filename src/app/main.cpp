#include <unistd.h>

#include <cstdio>

#include "app/cli/messages.h"
#include "app/runs/runs.h"
#include "app/runs/terminal_view.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

Outcome profile(Options options) {
  take_over_signals();
  if (!options.runs.empty()) return report_on_runs(options);
  if (!options.recording.empty()) return run_on_recording(options);
  if (options.is_unattended()) return outcome_of(run_unattended(options));
  if (!options.names_running_processes() && options.command.empty()) {
    run_with_picker(options);
    return Outcome::Done;
  }
  std::optional<ChosenTarget> target(options);
  if (options.prints_stacks) return outcome_of(print_stacks(*target, options));
  auto view = try_to_open_view(options);
  auto* terminal = dynamic_cast<TerminalView*>(view.get());
  const bool types_through_rsvp = terminal != nullptr && isatty(STDIN_FILENO) == 1;
  if (terminal != nullptr) {
    terminal->move_program_aside(target, options);
  } else if (target->launched && terminal_ends_with_rsvp()) {
    tell_user(
        "sudo closes this terminal when rsvp ends; a program that is to run on needs its input and output "
        "redirected");
  }
  Outcome outcome = Outcome::Done;
  if (view) {
    run_in_view(*view, *target, options);
    view.reset();
  } else {
    print_report_unless_written(
        options, options.duration ? ", when the time is up" : ", when the target exits or on Ctrl-C");
    outcome = run_for_reports(*target, options);
  }
  target->tell_if_left_running(types_through_rsvp ? "; nothing can be typed to it any more" : "");
  return outcome;
}

Outcome run(int argc, char** argv) {
  try {
    const auto parsed = parse_command_line({argv + 1, argv + argc});
    forget_push_secrets();
    if (const auto* options = std::get_if<Options>(&parsed)) return profile(*options);
    std::fputs(std::get<Information>(parsed).text.c_str(), stdout);
    return Outcome::Done;
  } catch (const UsageError& error) {
    tell_user(error.what());
    std::fputs("rsvp --help shows the options.\n", stderr);
    return Outcome::WrongUsage;
  } catch (const std::exception& error) {
    tell_user(error.what());
    return Outcome::Failed;
  }
}

}  // namespace
}  // namespace rsvp

int main(int argc, char** argv) {
  return static_cast<int>(rsvp::run(argc, argv));
}
