#include "app/outputs/outputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/wording/wording.h"
#include "app/cli/messages.h"
#include "base/text.h"
#include "formats/trace/trace.h"
#include "platform/clock.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

// A pipe is watched live. A file is better off with fewer, larger blocks.
constexpr RecorderLimits kFileRecorderLimits{.interval = std::chrono::milliseconds(400)};

constexpr Duration kSilentWaitForReader = std::chrono::seconds(2);

// "1,234 samples", or "1,234 samples, each 1 ms of waiting".
std::string contents_text(const Report& report) {
  const std::string count = counted_units(report, report.profile.total.samples);
  return report.query.measure().has_waits ? fmt::format("{}, each {}", count, unit_text(report)) : count;
}

}  // namespace

Outputs::Outputs(const std::vector<OutputChoice>& choices, const FrameRules& rules,
                 CommandLines command_lines) {
  for (const OutputChoice& choice : choices) {
    OutputFile file = OutputFile::open(choice.path, [&] {
      tell_user(fmt::format("waiting for a reader of {}; Ctrl-C gives up", printable(choice.path)));
    });
    if (choice.format->is_recording()) {
      const RecorderLimits limits = file.is_stream() ? RecorderLimits{} : kFileRecorderLimits;
      recorders_.emplace_back(std::move(file), limits, command_lines).begin(rules);
      continue;
    }
    if (choice.format->kind == Format::Kind::Binary && file.is_terminal()) {
      throw Error(fmt::format("a {} file is not for a terminal: give -o FILE{}, or redirect the output",
                              choice.format->name, choice.format->ending));
    }
    if (choice.format->kind == Format::Kind::Trace) limits_ = with_trace_detail(limits_);
    reports_.push_back({choice, std::move(file)});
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

void Outputs::write(ReportFile& output, const Report& report) const {
  const Format& format = *output.choice.format;
  std::string contents = contents_text(report);
  std::vector<std::string> notes;
  if (format.kind == Format::Kind::Trace) {
    Trace trace = trace_report(report);
    output.file.replace_contents(trace.json);
    contents = fmt::format("{}, {}", duration_text(report.snapshot.now - report.snapshot.start),
                           bytes_text(static_cast<double>(trace.json.size())));
    notes = std::move(trace.notes);
  } else {
    const std::optional<Report> shorter = format.shorten != nullptr ? format.shorten(report) : std::nullopt;
    output.file.replace_contents(format.write(shorter ? *shorter : report));
    if (shorter) notes.push_back(text_of(shorter->warnings.back()));
  }
  const std::string name = printable(output.file.name());
  if (output.choice.path != "-") tell_user(fmt::format("wrote {} ({})", name, contents));
  for (const std::string& note : notes) tell_user(fmt::format("in {}, {}", name, note));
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
      write(output, report);
      has_shown_warnings |= output.choice.format == &kFormats.front() && output.file.is_terminal();
    });
  }
  const bool was_interrupted = interrupt_requested();
  for (Recorder& recorder : recorders_) {
    attempt([&] {
      Timestamp tell_at = monotonic_now() + kSilentWaitForReader;
      const auto outcome = recorder.finish([&] {
        if (monotonic_now() > tell_at) {
          tell_at = Timestamp::max();
          tell_user(
              fmt::format("waiting for {} to take the rest; Ctrl-C gives up", printable(recorder.name())));
        }
        return interrupt_requested() != was_interrupted;
      });
      tell_user(fmt::format("wrote {} ({}, {})", printable(recorder.name()),
                            counted(report.snapshot.cpu.total.samples, "sample"),
                            bytes_text(static_cast<double>(outcome.bytes))));
      if (outcome.thinned) tell_user(text_of(*outcome.thinned));
    });
  }

  if (!has_shown_warnings) {
    for (const Warning& warning : report.warnings) tell_user(text_of(warning));
  }
  if (report.snapshot.exit && report.snapshot.exit->code != 0)
    tell_user(fmt::format("the target {}", exit_text(*report.snapshot.exit)));
  return succeeded;
}

}  // namespace rsvp
