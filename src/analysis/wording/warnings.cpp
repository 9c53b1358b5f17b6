#include "analysis/wording/warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/process/rates.h"
#include "analysis/wording/wording.h"
#include "model/warn.h"

namespace rsvp {
namespace {

// Smaller shares show in the figures, and are not worth a line of advice.
constexpr double kNotableShare = 0.01;
constexpr double kNotableUnnamedShare = 0.05;
constexpr std::uint64_t kNotableUnnamedSamples = 3;  // in a hitch, one stray sample is a large share
constexpr double kNotableUnsampledShare = 0.1;

std::string incomplete_advice(const Snapshot& snapshot) {
  const auto count = [&](StackEnd end) { return snapshot.cpu.stack_ends.at(static_cast<std::size_t>(end)); };
  const std::uint64_t most =
      std::max({count(StackEnd::CopyTooShort), count(StackEnd::NoUnwindData), count(StackEnd::TooDeep)});
  if (most == count(StackEnd::NoUnwindData)) {
    return "some code has no unwind data or frame pointers; build it with -fasynchronous-unwind-tables";
  }
  if (most == count(StackEnd::TooDeep)) return "they are deeper than rsvp follows";
  if (snapshot.sampling.abilities.deep_stacks == Support::NeedsOtherSampler &&
      snapshot.sampling.threads_on_ptrace == 0) {
    return fmt::format(
        "they outgrow perf's copy, and their outer callers were not seen steady for long enough{}; --sampler "
        "ptrace gets them "
        "whole, but {}",
        snapshot.sampling.includes_kernel_time ? "" : " (reading them may take sudo)", kPtraceRisk);
  }
  return "they were taken before rsvp had learned how much stack to copy";
}

std::string_view loss_advice(const Snapshot& snapshot) {
  switch (
      static_cast<LossReason>(std::ranges::max_element(snapshot.cpu.losses) - snapshot.cpu.losses.begin())) {
    case LossReason::KernelBuffer:
      return "the kernel's buffer overflowed; lower the rate, or raise ulimit -l";
    case LossReason::Backlog:
      return "rsvp fell behind; lower the rate";
    case LossReason::Missed:
      break;
  }
  const Support brief_runs = snapshot.sampling.abilities.brief_runs;
  if (brief_runs == Support::NotOnThisSystem) return "threads ran too briefly to be caught";
  if (brief_runs == Support::NeedsOtherSampler)
    return "threads ran too briefly to be caught; --sampler perf sees them";
  return "threads switched very often, were too short-lived, or were too many for ulimit -n; for the last "
         "two, raise the rate or that limit";
}

std::string_view unnamed_advice(const Module& module, const Profile& profile, const Tally& unnamed) {
  switch (module.kind) {
    case Module::Kind::Jit:
      return "a JIT can name its code in a perf map file, as node --perf-basic-prof does";
    case Module::Kind::Unknown:
      return "that code was being replaced, as by an exec or dlclose";
    case Module::Kind::System:
      return "the kernel names only the entry points of its vdso";
    case Module::Kind::Kernel:
      return "/proc/kallsyms does not name it";
    case Module::Kind::File:
      break;
  }
  // Until a module's names have been read, its code is in one row. A few odd addresses stay there for good.
  const auto whole = std::ranges::find(profile.functions, module.unnamed_code, &FunctionTally::function);
  return whole != profile.functions.end() && 2 * whole->self.weight > unnamed.weight
             ? "its names may still be loading; if not, install its debug symbols, or do not strip it"
             : "install its debug symbols, or do not strip it";
}

void warn_of_unnamed_code(const Snapshot& snapshot, const Profile& profile, std::vector<Warning>& warnings) {
  if (profile.unresolved.share_of(profile.total) < kNotableUnnamedShare ||
      profile.unresolved.samples < std::min(kNotableUnnamedSamples, profile.total.samples))
    return;
  std::map<ModuleId, Tally> by_module;
  for (const FunctionTally& row : profile.functions) {
    if (snapshot[row.function].unnamed) by_module[snapshot[row.function].module] += row.self;
  }
  const auto& [worst, unnamed] =
      *std::ranges::max_element(by_module, {}, [](const auto& entry) { return entry.second.weight; });
  const Measure& measure = measure_of(profile.mode);
  warnings.push_back(warning("unnamed_code", percent_text(profile.unresolved.share_of(profile.total)),
                             measure.is_time() ? "time is" : fmt::format("{}s are", measure.noun),
                             percent_text(unnamed.share_of(profile.total)), snapshot[worst].name,
                             unnamed_advice(snapshot[worst], profile, unnamed)));
}

void warn_of_kernel_time(const Snapshot& snapshot, std::vector<Warning>& warnings) {
  if (snapshot.sampling.includes_kernel_time) return;
  const Usage usage = whole_run_usage(snapshot).value_or(Usage{});
  const double system = to_seconds(usage.system_time);
  const double share = system > 0 ? system / (system + to_seconds(usage.user_time)) : 0;
  if (share < kNotableShare) return;
  warnings.push_back(warning("kernel_time_unsampled", std::lround(share * 100)));
}

void warn_of_unsampled_faults(const Snapshot& snapshot, const Profile& profile,
                              std::vector<Warning>& warnings) {
  if (std::ranges::count(warnings, Topic::Memory, &Warning::topic) > 0) return;  // that one gives the reason
  const auto unsampled = std::ranges::find(profile.functions, kNoStackFunction, &FunctionTally::function);
  const double share = unsampled == profile.functions.end() ? 0 : unsampled->self.share_of(profile.total);
  if (share < kNotableUnsampledShare) return;
  const bool sees_all = snapshot.sampling.abilities.kernel_faults == Support::Yes;
  warnings.push_back(
      warning("faults_unsampled", percent_text(share),
              sees_all ? "ahead, as for MAP_POPULATE" : "in a system call, where most take sudo to see"));
}

void warn_of_no_kernel_frames(const Snapshot& snapshot, const Profile& profile,
                              std::vector<Warning>& warnings) {
  const Support support = snapshot.sampling.abilities.kernel_frames;
  std::string_view why;
  if (!measure_of(profile.mode).has_running) {
    why = "only CPU time has kernel frames: use cpu or wall mode";
  } else if (support == Support::NotOnThisSystem) {
    why = "there are no kernel frames on macOS: time in the kernel is on the call that entered it";
  } else if (support == Support::NeedsOtherSampler) {
    why = "ptrace cannot see kernel frames: run with sudo and --sampler perf";
  } else if (support == Support::NeedsRoot) {
    why = "kernel frames take root: run with sudo";
  } else if (snapshot.sampling.threads_on_ptrace > 0) {
    why = "some threads of this recording were sampled by ptrace, which sees no kernel frames";
  }
  if (!why.empty()) warnings.push_back(warning("no_kernel_frames", why));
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
    warnings.push_back(warning("stacks_incomplete", percent_text(share), incomplete_advice(snapshot)));
  }
  if (profile.trimmed.samples > 0) {
    warnings.push_back(warning("stacks_trimmed", percent_text(profile.trimmed.share_of(profile.total))));
  }
  if (profile.mode == Mode::Memory) warn_of_unsampled_faults(snapshot, profile, warnings);
  if (measure_of(profile.mode).is_time()) {
    const auto lost = static_cast<double>(snapshot.cpu.lost());
    if (lost > kNotableShare * (lost + static_cast<double>(snapshot.cpu.total.samples)))
      warnings.push_back(
          warning("samples_lost", counted(snapshot.cpu.lost(), "sample"), loss_advice(snapshot)));
    warn_of_kernel_time(snapshot, warnings);
  }
  warn_of_unnamed_code(snapshot, profile, warnings);
  return warnings;
}

bool is_about_a_pause(const Warning& warning) {
  return has_code(warning, "pause_left_transfer") || has_code(warning, "pause_broke_transfer") ||
         has_code(warning, "pause_thread_refused") || has_code(warning, "pause_refused");
}

std::vector<Warning> unmatched_names(const Snapshot& snapshot, const Query& query) {
  std::vector<Warning> warnings;
  const auto matches_none = [](const auto& all, const std::string& name) {
    return std::ranges::none_of(all, [&](const auto& one) { return matches(one, name); });
  };
  for (const std::string& name : query.threads) {
    if (matches_none(snapshot.threads, name)) warnings.push_back(warning("no_such_thread", name));
  }
  for (const std::string& name : query.merged_names) {
    if (matches_none(snapshot.functions, name)) warnings.push_back(warning("no_such_function", name));
  }
  return warnings;
}

std::string no_network_figures(const Sampling& sampling) {
  return sampling.abilities.tracing == Support::NotOnThisSystem
             ? "network traffic is unknown: rsvp does not count it on macOS"
             : "network traffic is unknown: run with sudo, on Linux 6.3 or later";
}

std::string no_line_information(const Snapshot& snapshot, FunctionId function) {
  if (!snapshot[function].module)
    return fmt::format("no line information: {} stands for no code", snapshot[function].name);
  const Module& module = snapshot[snapshot[function].module];
  if (module.kind != Module::Kind::File)
    return fmt::format("no line information in {}: this code comes from no file", module.name);
  if (module.awaits_debug_data)
    return fmt::format("no lines yet: rsvp needs more time for the debug data of {}", module.name);
  return fmt::format("no line information in {}: build it with -g, or install its debug symbols",
                     module.name);
}

}  // namespace rsvp
