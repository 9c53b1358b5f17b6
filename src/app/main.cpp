#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "app/cli/messages.h"
#include "app/runs/runs.h"
#include "app/runs/terminal_view.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

enum ExitCode { Done = 0, Failed = 1, WrongUsage = 2 };

ExitCode profile(Options options) {
  take_over_signals();
  if (!options.recording.empty()) return run_on_recording(options) ? Done : Failed;
  if (!options.names_running_processes() && options.command.empty()) {
    run_with_picker(options);
    return Done;
  }
  std::optional<ChosenTarget> target(options);
  if (options.prints_stacks) return print_stacks(*target, options) ? Done : Failed;
  bool succeeded = true;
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
  if (view) {
    run_in_view(*view, *target, options);
    view.reset();
  } else {
    if (options.outputs.empty()) {
      tell_user(fmt::format("printing a {} report instead, {}", options.default_format->name,
                            options.duration ? "when the time is up" : "when the target exits or on Ctrl-C"));
      options.outputs.push_back({"-", options.default_format});
    }
    succeeded = run_for_reports(*target, options);
  }
  if (target->launched && !target->process.has_exited()) {
    tell_user(fmt::format("the program (PID {}) has not ended, and is left to run{}",
                          target->process.pid().value,
                          types_through_rsvp ? "; nothing can be typed to it any more" : ""));
  }
  return succeeded ? Done : Failed;
}

}  // namespace
}  // namespace rsvp

int main(int argc, char** argv) {
  using namespace rsvp;
  try {
    const auto parsed = parse_command_line({argv + 1, argv + argc});
    if (const auto* options = std::get_if<Options>(&parsed)) return profile(*options);
    std::fputs(std::get<Information>(parsed).text.c_str(), stdout);
    return Done;
  } catch (const UsageError& error) {
    tell_user(error.what());
    std::fputs("rsvp --help shows the options.\n", stderr);
    return WrongUsage;
  } catch (const std::exception& error) {
    tell_user(error.what());
    return Failed;
  }
}
