#pragma once

#include "app/outputs/outcome.h"
#include "app/runs/attachment.h"
#include "app/runs/playback.h"
#include "ui/window.h"

namespace rsvp {

// Profiles without a window, and writes the reports when the run ends. Throws Error if it cannot start. If
// something fails later, it says why. So do the next four.
Outcome run_for_reports(ChosenTarget& target, const Options& options);

// For --watch, and for --push without a report. False if something failed.
bool run_unattended(const Options& options);

// For --stacks. False if something failed.
bool print_stacks(ChosenTarget& target, Options options);

// Shows the recording that --open names, or writes reports on it.
Outcome run_on_recording(Options options);

// Writes reports on several recordings together.
Outcome report_on_runs(Options options);

// Without -o, a run that has no view prints its report. `when` ends the message that says so.
void print_report_unless_written(Options& options, std::string_view when = {});

// For a command line without a target: the user chooses one in the view, and it is profiled there. Where
// there is to be no view, it throws UsageError with the busiest processes.
void run_with_picker(Options options);

// Opens the window, or else the terminal view. Returns null if the options ask for reports, or if neither is
// available, in which case it says why.
std::unique_ptr<Frontend> try_to_open_view(const Options& options);

// Profiles in the view until the user quits. Throws Error.
void run_in_view(Frontend& view, ChosenTarget& target, const Options& options);
// The same for a recording. A file is shown whole, and a pipe as it comes.
void run_in_view(Frontend& view, Playback& playback, std::shared_ptr<const PinnedProfile> baseline,
                 const Options& options);

}  // namespace rsvp
