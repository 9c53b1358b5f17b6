#include "app/outputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/wording.h"
#include "app/messages.h"
#include "model/text.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

// A pipe is watched live. A file is better off with fewer, larger blocks.
constexpr RecorderLimits kFileRecorderLimits{.interval = std::chrono::milliseconds(400)};

}  // namespace

Outputs::Outputs(const std::vector<OutputChoice>& choices, const FrameRules& rules) {
  for (const OutputChoice& choice : choices) {
    const bool is_piped = choice.path == "-";
    OutputFile file = is_piped ? OutputFile::standard_output() : OutputFile::open(choice.path);
    if (choice.format->is_recording()) {
      recorders_.emplace_back(std::move(file), is_piped ? RecorderLimits{} : kFileRecorderLimits)
          .begin(rules);
    } else {
      reports_.push_back({choice, std::move(file)});
    }
  }
}

void Outputs::record(const Events& events) {
  for (Recorder& recorder : recorders_) recorder.add(events);
}

void Outputs::start_writing() {
  for (Recorder& recorder : recorders_) recorder.start_writing();
}

bool Outputs::is_behind() const {
  return std::ranges::any_of(recorders_, &Recorder::is_behind);
}

bool Outputs::have_all_failed() const {
  return reports_.empty() && std::ranges::all_of(recorders_, &Recorder::has_failed);
}

bool Outputs::finish(const Report& report) {
  // One file that fails does not cost the others.
  bool succeeded = true;
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const Error& error) {
      tell_user(error.what());
      succeeded = false;
    }
  };
  bool has_shown_warnings = false;
  for (ReportFile& output : reports_) {
    attempt([&] {
      output.file.replace_contents(output.choice.format->write(report));
      has_shown_warnings |= output.choice.format == &kFormats.front() && output.file.is_terminal();
      if (output.choice.path == "-") return;
      tell_user(fmt::format("wrote {} ({})", printable(output.file.name()),
                            counted_units(report, report.profile.total.samples)));
    });
  }
  const bool was_interrupted = interrupt_requested();
  for (Recorder& recorder : recorders_) {
    attempt([&] {
      const auto outcome = recorder.finish([&] { return interrupt_requested() != was_interrupted; });
      tell_user(fmt::format("wrote {} ({}, {})", printable(recorder.name()),
                            counted(report.snapshot.sampled.samples, "sample"),
                            bytes_text(static_cast<double>(outcome.bytes))));
      if (outcome.thinned) tell_user(outcome.thinned->text);
    });
  }

  if (!has_shown_warnings) {
    for (const Warning& warning : report.warnings) tell_user(warning.text);
  }
  if (report.snapshot.exit && report.snapshot.exit->code != 0)
    tell_user(fmt::format("the target {}", exit_text(*report.snapshot.exit)));
  return succeeded;
}

}  // namespace rsvp
