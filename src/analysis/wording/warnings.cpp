#include "analysis/wording/warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/process/rates.h"
#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp {
namespace {

// Smaller shares show in the figures, and are not worth a line of advice.
constexpr double kNotableShare = 0.01;
constexpr double kNotableUnnamedShare = 0.05;
constexpr std::uint64_t kNotableUnnamedSamples = 3;  // in a hitch, one stray sample is a large share
constexpr double kNotableUnsampledShare = 0.1;
constexpr std::string_view kJitCure =
    "a JIT can name its code in a perf map file, as node --perf-basic-prof does";

std::string incomplete_advice(const Snapshot& snapshot) {
  const auto count = [&](StackEnd end) { return snapshot.stack_ends.at(static_cast<std::size_t>(end)); };
  const std::uint64_t most =
      std::max({count(StackEnd::CopyTooShort), count(StackEnd::NoUnwindData), count(StackEnd::TooDeep)});
  if (most == count(StackEnd::NoUnwindData)) {
    return "some code has no unwind data or frame pointers; build it with -fasynchronous-unwind-tables";
  }
  if (most == count(StackEnd::TooDeep)) return "they are deeper than rsvp follows";
  if (snapshot.sampling.sampler == Sampler::Perf && snapshot.most_threads_on_ptrace == 0) {
    return fmt::format(
        "they outgrow perf's copy, and their outer callers were not seen steady for long enough{}; --sampler "
        "ptrace gets them "
        "whole, but {}",
        snapshot.sampling.includes_kernel_time ? "" : " (reading them may take sudo)", kPtraceRisk);
  }
  return "they were taken before rsvp had learned how much stack to copy";
}

std::string_view loss_advice(const Snapshot& snapshot) {
  switch (static_cast<LossReason>(std::ranges::max_element(snapshot.losses) - snapshot.losses.begin())) {
    case LossReason::KernelBuffer:
      return "the kernel's buffer overflowed; lower the rate, or raise ulimit -l";
    case LossReason::Backlog:
      return "rsvp fell behind; lower the rate";
    case LossReason::Missed:
      break;
  }
  if (snapshot.sampling.system == System::MacOs) return "threads ran too briefly to be caught";
  return snapshot.sampling.sampler == Sampler::Suspending
             ? "threads ran too briefly to be caught; --sampler perf sees them"
             : "threads switched very often, were too short-lived, or were too many for ulimit -n; for the "
               "last two, "
               "raise the rate or that limit";
}

void warn_of_unnamed_code(const Snapshot& snapshot, const Profile& profile, std::vector<Warning>& warnings) {
  if (profile.unresolved.share_of(profile.total) < kNotableUnnamedShare ||
      profile.unresolved.samples < std::min(kNotableUnnamedSamples, profile.total.samples))
    return;
  std::map<std::string, Duration> by_module;
  for (const FunctionTally& row : profile.functions) {
    if (snapshot[row.function].unnamed) by_module[snapshot.module_name_of(row.function)] += row.self.time;
  }
  const auto worst = std::ranges::max_element(by_module, {}, [](const auto& entry) { return entry.second; });
  std::string_view cure =
      worst->first == "[jit]" ? kJitCure : "install its debug symbols, or do not strip it";
  // Until a module's names have been read, its code is in one row. A few odd addresses stay there for good.
  const auto is_whole_module = [&](const FunctionTally& row) {
    const ModuleId module = snapshot[row.function].module;
    return module && snapshot[module].unnamed_code == row.function && snapshot[module].name == worst->first &&
           2 * row.self.time > worst->second;
  };
  if (worst->first != "[jit]" && std::ranges::any_of(profile.functions, is_whole_module))
    cure = "its names may still be loading; if not, install its debug symbols, or do not strip it";
  if (worst->first == "[unknown]") cure = "that code was being replaced, as by an exec or dlclose";
  if (worst->first == "[vdso]") cure = "the kernel names only the entry points of its vdso";
  if (worst->first == "[kernel]") cure = "/proc/kallsyms does not name it";
  warnings.push_back(
      {Topic::Names, fmt::format("{} of the {} in unnamed code, {} in {}: {}",
                                 percent_text(profile.unresolved.share_of(profile.total)),
                                 profile.mode == Mode::Memory ? "page faults are" : "time is",
                                 percent_text(to_seconds(worst->second) / to_seconds(profile.total.time)),
                                 worst->first, cure)});
}

void warn_of_kernel_time(const Snapshot& snapshot, std::vector<Warning>& warnings) {
  if (snapshot.sampling.includes_kernel_time) return;
  const Usage usage = whole_run_usage(snapshot).value_or(Usage{});
  const double system = to_seconds(usage.system_time);
  const double share = system > 0 ? system / (system + to_seconds(usage.user_time)) : 0;
  if (share < kNotableShare) return;
  warnings.push_back(
      {Topic::Sampling,
       fmt::format("{:.0f}% of the CPU time is in the kernel and not sampled: run with sudo", share * 100)});
}

void warn_of_unsampled_faults(const Snapshot& snapshot, const Profile& profile,
                              std::vector<Warning>& warnings) {
  if (std::ranges::count(warnings, Topic::Memory, &Warning::topic) > 0) return;  // that one tells why
  const auto unsampled = std::ranges::find(profile.functions, kNoStackFunction, &FunctionTally::function);
  const double share = unsampled == profile.functions.end() ? 0 : unsampled->self.share_of(profile.total);
  if (share < kNotableUnsampledShare) return;
  const bool may_be_rights =
      snapshot.sampling.sampler == Sampler::Suspending || !snapshot.sampling.includes_kernel_time;
  warnings.push_back(
      {Topic::Memory,
       fmt::format(
           "{} of the page faults have no stack: they fell between samples, or the kernel took them {}",
           percent_text(share),
           may_be_rights ? "in a system call, where most take sudo to see" : "ahead, as for MAP_POPULATE")});
}

void warn_of_no_kernel_frames(const Snapshot& snapshot, const Profile& profile,
                              std::vector<Warning>& warnings) {
  std::string_view why;
  if (profile.mode == Mode::Wait || profile.mode == Mode::Memory) {
    why = "only CPU time has kernel frames: use cpu or wall mode";
  } else if (snapshot.sampling.system == System::MacOs) {
    why = "there are no kernel frames on macOS: time in the kernel is on the call that entered it";
  } else if (snapshot.sampling.sampler == Sampler::Suspending) {
    why = "ptrace cannot see kernel frames: run with sudo and --sampler perf";
  } else if (!snapshot.sampling.includes_kernel_time) {
    why = "kernel frames take root: run with sudo";
  } else if (snapshot.most_threads_on_ptrace > 0) {
    why = "some threads of this recording were sampled by ptrace, which sees no kernel frames";
  }
  if (!why.empty()) warnings.push_back({Topic::Kernel, std::string(why)});
}

}  // namespace

std::vector<Warning> warnings_for(const Snapshot& snapshot, const Profile& profile) {
  std::vector<Warning> warnings = snapshot.warnings;
  std::erase_if(warnings, [&](const Warning& warning) {
    return (warning.topic == Topic::Memory && profile.mode != Mode::Memory) ||
           (warning.topic == Topic::Kernel && !profile.with_kernel_frames);
  });
  if (profile.with_kernel_frames) warn_of_no_kernel_frames(snapshot, profile, warnings);
  if (const double share = profile.incomplete.share_of(profile.total); share >= kNotableShare) {
    warnings.push_back({Topic::Stacks, fmt::format("{} of the stacks are incomplete: {}", percent_text(share),
                                                   incomplete_advice(snapshot))});
  }
  if (profile.trimmed.samples > 0) {
    warnings.push_back(
        {Topic::Stacks, fmt::format("{} of the stacks were old and rare, and lost their callers to bound "
                                    "memory: a shorter run keeps them",
                                    percent_text(profile.trimmed.share_of(profile.total)))});
  }
  if (profile.mode == Mode::Memory) {
    warn_of_unsampled_faults(snapshot, profile, warnings);
    warn_of_unnamed_code(snapshot, profile, warnings);
    return warnings;
  }
  const auto lost = static_cast<double>(snapshot.lost());
  if (lost > kNotableShare * (lost + static_cast<double>(snapshot.sampled.samples))) {
    warnings.push_back({Topic::Sampling, fmt::format("{} lost: {}", counted(snapshot.lost(), "sample"),
                                                     loss_advice(snapshot))});
  }
  warn_of_kernel_time(snapshot, warnings);
  warn_of_unnamed_code(snapshot, profile, warnings);
  return warnings;
}

// Recordings hold warnings as a topic and a text, so these two go by the text.
bool is_about_a_pause(const Warning& warning) {
  const auto has = [&](std::string_view words) { return warning.text.find(words) != std::string::npos; };
  return warning.topic == Topic::Threads && (has("a pause ") || has("the pause ") || has("be paused:"));
}

std::string_view chosen_frame_function_in(const Warning& warning) {
  constexpr std::string_view kPurpose = "frame function ";
  std::string_view text = warning.text;
  if (warning.topic != Topic::Frames || !text.starts_with(kPurpose)) return {};
  text.remove_prefix(kPurpose.size());
  return text.substr(0, text.find(": "));
}

std::vector<Warning> unmatched_names(const Snapshot& snapshot, const Query& query) {
  std::vector<Warning> warnings;
  const auto matches_none = [](const auto& all, const std::string& name) {
    return std::ranges::none_of(all, [&](const auto& one) { return matches(one, name); });
  };
  for (const std::string& name : query.threads) {
    if (!matches_none(snapshot.threads, name)) continue;
    warnings.push_back(
        {Topic::Threads,
         fmt::format("no thread is called {}: leave out --thread to see them all", printable(name))});
  }
  for (const std::string& name : query.merged_names) {
    if (!matches_none(snapshot.functions, name)) continue;
    warnings.push_back(
        {Topic::Names,
         fmt::format("no sampled function is called {}: give --merge a name as the profile shows it",
                     printable(name))});
  }
  return warnings;
}

Warning no_network_figures(System system) {
  if (system == System::MacOs)
    return {Topic::Io, "network traffic is unknown: rsvp does not count it on macOS"};
  return {Topic::Io, "network traffic is unknown: run with sudo, on Linux 6.3 or later"};
}

Warning no_line_information(const Snapshot& snapshot, FunctionId function) {
  if (!snapshot[function].module)
    return {Topic::Source,
            fmt::format("no line information: {} stands for no code", snapshot[function].name)};
  if (const std::string module = snapshot.module_name_of(function); module.starts_with('[')) {
    return {Topic::Source, fmt::format("no line information in {}: this code comes from no file", module)};
  }
  if (const Module& module = snapshot[snapshot[function].module]; module.awaits_debug_data) {
    return {Topic::Source,
            fmt::format("no lines yet: rsvp needs more time for the debug data of {}", module.name)};
  }
  return {Topic::Source,
          fmt::format("no line information in {}: build it with -g, or install its debug symbols",
                      snapshot.module_name_of(function))};
}

}  // namespace rsvp
