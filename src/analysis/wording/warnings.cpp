#include "analysis/wording/warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/process/rates.h"
#include "analysis/transactions/transaction_causes.h"
#include "analysis/transactions/transaction_statistics.h"
#include "analysis/wording/code_advice.h"
#include "analysis/wording/wording.h"
#include "model/warn.h"

namespace rsvp {
namespace {

// Smaller shares show in the figures, and are not worth a line of advice. What makes figures wrong is worth
// one sooner than what only leaves code unnamed or unseen.
constexpr double kNotableFlaw = 0.01;
constexpr double kNotableGap = 0.05;
constexpr double kNotableUnsampledFaults = 0.1;
constexpr std::uint64_t kNotableSamples = 3;  // in a hitch or a short run, one stray sample is a large share
constexpr Duration kNotableSystemTime = std::chrono::milliseconds(30);  // the kernel counts it in 10 ms

bool is_notable(const Tally& part, const Tally& whole, double share) {
  return part.share_of(whole) >= share && part.samples >= std::min(kNotableSamples, whole.samples);
}

// Fits after "20% of the".
std::string subject_of(const Profile& profile) {
  const Measure& measure = measure_of(profile.mode);
  return measure.is_time() ? "time is" : fmt::format("{}s are", measure.noun);
}

std::string_view loss_advice(const Snapshot& snapshot) {
  switch (
      static_cast<LossReason>(std::ranges::max_element(snapshot.cpu.losses) - snapshot.cpu.losses.begin())) {
    case LossReason::KernelBuffer:
      // Root may lock any amount of memory.
      return snapshot.sampling.rights == Rights::Root
                 ? "the kernel's buffer overflowed; lower the rate"
                 : "the kernel's buffer overflowed; lower the rate, or raise ulimit -l";
    case LossReason::Backlog:
      return "rsvp fell behind; lower the rate";
    case LossReason::Missed:
      break;
  }
  const Support brief_runs = snapshot.sampling.abilities.brief_runs;
  if (brief_runs == Support::NotOnThisSystem) return "threads ran too briefly to be caught";
  if (brief_runs == Support::NeedsOtherSampler)
    return "threads ran too briefly to be caught; --sampler perf sees them";
  // Only BPF gives wakers, and it watches every thread.
  if (snapshot.waits.tracing.knows_wakers)
    return "threads switched very often, and the clock misses some of the time inside a switch, or the "
           "machine was stalled";
  return "threads switched very often, were too short-lived, or were too many for ulimit -n; for the last "
         "two, raise the rate or that limit";
}

void warn_of_lost_samples(const Snapshot& snapshot, std::vector<Warning>& warnings) {
  const std::uint64_t lost = snapshot.cpu.lost();
  if (static_cast<double>(lost) > kNotableFlaw * static_cast<double>(lost + snapshot.cpu.total.samples))
    warnings.push_back(warning("samples_lost", counted(lost, "sample"), loss_advice(snapshot)));
}

void warn_of_unnamed_code(const Snapshot& snapshot, const Profile& profile, std::vector<Warning>& warnings) {
  if (!is_notable(profile.unresolved, profile.total, kNotableGap)) return;
  std::map<ModuleId, Tally> by_module;
  for (const FunctionTally& row : profile.functions) {
    if (snapshot[row.function].unnamed) by_module[snapshot[row.function].module] += row.self;
  }
  auto chosen =
      std::ranges::max_element(by_module, {}, [](const auto& entry) { return entry.second.weight; });
  // The program's own generated code matters more to its author than the insides of its runtime.
  const auto generated = std::ranges::find_if(by_module, [&](const auto& entry) {
    return snapshot[entry.first].kind == Module::Kind::Jit &&
           is_notable(entry.second, profile.total, kNotableGap);
  });
  if (generated != by_module.end() && snapshot.runtime_of(chosen->first) != Runtime::None) chosen = generated;
  const auto& [module, unnamed] = *chosen;
  const long part = std::lround(100 * unnamed.share_of(profile.unresolved));
  warnings.push_back(warning("unnamed_code", percent_text(profile.unresolved.share_of(profile.total)),
                             subject_of(profile),
                             unnamed == profile.unresolved ? "all" : fmt::format("{}%", std::min(part, 99L)),
                             snapshot[module].name, advice_on_unnamed_code(snapshot, profile, module)));
}

void warn_of_hidden_python(const Snapshot& snapshot, const Profile& profile, std::vector<Warning>& warnings) {
  if (has_warning(snapshot, "python_unsupported")) return;
  if (const auto advice = advice_on_python_in_crash(snapshot))
    warnings.push_back(warning("crash_lacks_python", *advice));
  const std::optional<HiddenPython> python = hidden_python(snapshot, profile);
  if (!python || !is_notable(python->tally, profile.total, kNotableGap)) return;
  warnings.push_back(warning("python_functions_hidden", percent_text(python->tally.share_of(profile.total)),
                             python->advice));
}

void warn_of_kernel_time(const Snapshot& snapshot, std::vector<Warning>& warnings) {
  if (snapshot.sampling.includes_kernel_time) return;
  const Usage usage = whole_run_usage(snapshot).value_or(Usage{});
  if (usage.system_time < kNotableSystemTime) return;
  const double share = to_seconds(usage.system_time) / to_seconds(usage.system_time + usage.user_time);
  if (share < kNotableGap) return;
  warnings.push_back(warning("kernel_time_unsampled", std::lround(share * 100),
                             advice_on_rights(snapshot.sampling.rights, ": ")));
}

void warn_of_unsampled_faults(const Snapshot& snapshot, const Profile& profile,
                              std::vector<Warning>& warnings) {
  if (std::ranges::count(warnings, Topic::Memory, &Warning::topic) > 0) return;  // that one gives the reason
  const auto unsampled = std::ranges::find(profile.functions, kNoStackFunction, &FunctionTally::function);
  if (unsampled == profile.functions.end() ||
      !is_notable(unsampled->self, profile.total, kNotableUnsampledFaults))
    return;
  const Sampling& sampling = snapshot.sampling;
  const bool sees_all = sampling.abilities.kernel_faults == Support::Yes || sampling.rights == Rights::Root;
  warnings.push_back(
      warning("faults_unsampled", percent_text(unsampled->self.share_of(profile.total)),
              sees_all ? "ahead, as for MAP_POPULATE"
                       : "in a system call" + advice_on_rights(sampling.rights, "; to see most of those, ")));
}

void warn_of_unknown_blocks(const Snapshot& snapshot, const Profile& profile,
                            std::vector<Warning>& warnings) {
  const HeapWatch& watch = snapshot.heap.watch;
  if (!watch.is_on() && !has_warning(snapshot, "heap_refused")) warnings.push_back(warning("heap_unwatched"));
  if (watch.began_late && watch.knows_live_bytes() && profile.mode == Mode::Heap)
    warnings.push_back(warning("heap_began_late"));
}

void warn_of_no_kernel_frames(const Snapshot& snapshot, const Profile& profile,
                              std::vector<Warning>& warnings) {
  const Sampling& sampling = snapshot.sampling;
  const Support support = sampling.abilities.kernel_frames;
  std::string why;
  if (support == Support::NotOnThisSystem) {
    why = "there are no kernel frames on macOS: time in the kernel is on the call that entered it";
  } else if (!measure_of(profile.mode).has_running) {
    why = "only CPU time has kernel frames: use cpu or wall mode";
  } else if (support == Support::NeedsOtherSampler) {
    why = "ptrace cannot see kernel frames: use --sampler perf" + advice_on_rights(sampling.rights, ", and ");
  } else if (support == Support::NeedsRoot) {
    why = "kernel frames take root's full rights" + advice_on_rights(sampling.rights, ": ");
  } else if (sampling.threads_on_ptrace > 0) {
    why = "some threads of this recording were sampled by ptrace, which sees no kernel frames";
  }
  if (!why.empty()) warnings.push_back(warning("no_kernel_frames", why));
}

// The modules whose names or lines a warning is about. It is about none if it is about something else.
std::vector<bool> modules_concerned(const Snapshot& snapshot, const Warning& warning) {
  std::vector<bool> concerned;
  for (const Module& module : snapshot.modules) {
    concerned.push_back(std::ranges::count(warning.arguments, module.name) > 0 ||
                        std::ranges::count(warning.arguments, module.path) > 0 ||
                        (module.kind == Module::Kind::Jit && has_code(warning, "perf_map_foreign")) ||
                        (module.awaits_debug_data && has_code(warning, "debug_data_unfinished")));
  }
  return concerned;
}

// Whether it is about modules that next to none of the profile's stacks pass through.
bool is_about_negligible_code(const Snapshot& snapshot, const Profile& profile, const Warning& warning) {
  if (warning.topic != Topic::Names || profile.total == Tally{}) return false;
  const std::vector<bool> concerned = modules_concerned(snapshot, warning);
  if (std::ranges::count(concerned, true) == 0) return false;
  // A stack counts once for each of the modules' functions on it, which errs towards showing the warning.
  Tally through;
  for (const FunctionTally& row : profile.functions) {
    if (const ModuleId module = snapshot[row.function].module; module && concerned[module.value])
      through += row.total;
  }
  return through.share_of(profile.total) < kNotableFlaw;
}

// Only waits and the paths of delays show who woke a thread.
bool shows_wakers(const Snapshot& snapshot, const Profile& profile) {
  return measure_of(profile.mode).has_waits || snapshot.frames.source || !snapshot.transactions.empty() ||
         snapshot.failure;
}

bool bears_on(const Snapshot& snapshot, const Profile& profile, const Warning& warning) {
  if (warning.topic == Topic::Memory) return profile.mode == Mode::Memory;
  if (warning.topic == Topic::Heap) return measure_of(profile.mode).is_of_blocks;
  if (warning.topic == Topic::Kernel) return profile.with_kernel_frames;
  if (has_code(warning, "wakers_unknown")) return shows_wakers(snapshot, profile);
  return !is_about_negligible_code(snapshot, profile, warning);
}

}  // namespace

void warn_of_untimed_requests(const Snapshot& snapshot, std::vector<Warning>& warnings) {
  for (const TransactionKind& kind : snapshot.transactions) {
    const auto untimed = static_cast<double>(std::reduce(kind.untimed.begin(), kind.untimed.end()));
    const auto timed = static_cast<double>(kind.statistics ? kind.statistics->lengths.count() : 0);
    if (untimed <= kNotableGap * (untimed + timed)) continue;
    const auto reason = static_cast<Untimed>(std::ranges::max_element(kind.untimed) - kind.untimed.begin());
    warnings.push_back(
        warning("requests_untimed", percent_text(untimed / (untimed + timed)), kind.name, name_of(reason)));
  }
}

std::vector<Warning> warnings_for(const Snapshot& snapshot, const Profile& profile) {
  std::vector<Warning> warnings = snapshot.warnings;
  std::erase_if(warnings, [&](const Warning& warning) { return !bears_on(snapshot, profile, warning); });
  if (profile.with_kernel_frames) warn_of_no_kernel_frames(snapshot, profile, warnings);
  if (is_notable(profile.incomplete, profile.total, kNotableFlaw)) {
    warnings.push_back(warning("stacks_incomplete", percent_text(profile.incomplete.share_of(profile.total)),
                               advice_on_incomplete_stacks(snapshot, profile)));
  }
  if (is_notable(profile.trimmed, profile.total, kNotableFlaw))
    warnings.push_back(warning("stacks_trimmed", percent_text(profile.trimmed.share_of(profile.total))));
  if (profile.mode == Mode::Memory) warn_of_unsampled_faults(snapshot, profile, warnings);
  if (measure_of(profile.mode).is_of_blocks) warn_of_unknown_blocks(snapshot, profile, warnings);
  if (measure_of(profile.mode).has_running) {
    warn_of_lost_samples(snapshot, warnings);
    warn_of_kernel_time(snapshot, warnings);
  }
  warn_of_untimed_requests(snapshot, warnings);
  warn_of_unnamed_code(snapshot, profile, warnings);
  warn_of_hidden_python(snapshot, profile, warnings);
  return warnings;
}

bool is_same_warning(const Warning& one, const Warning& other) {
  constexpr auto kWithChangingFigures = std::to_array<WarningCode>(
      {"stacks_incomplete", "stacks_trimmed", "faults_unsampled", "samples_lost", "kernel_time_unsampled",
       "unnamed_code", "python_functions_hidden", "requests_untimed"});
  return one == other || std::ranges::any_of(kWithChangingFigures, [&](WarningCode code) {
           return has_code(one, code) && has_code(other, code);
         });
}

bool has_warning(const Snapshot& snapshot, WarningCode code) {
  return std::ranges::any_of(snapshot.warnings, [code](const Warning& one) { return has_code(one, code); });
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
  const bool has_pools =
      std::ranges::any_of(snapshot.processes, [](const ProcessRecord& one) { return one.pooled > 1; });
  for (const std::string& name : query.processes) {
    if (!matches_none(snapshot.processes, name)) continue;
    const bool may_be_pooled = has_pools && name.find_first_not_of("0123456789") == std::string::npos;
    warnings.push_back(may_be_pooled ? warning("process_pooled", name) : warning("no_such_process", name));
  }
  for (const std::string& name : query.merged_names) {
    if (matches_none(snapshot.functions, name)) warnings.push_back(warning("no_such_function", name));
  }
  return warnings;
}

Warning no_network_figures(const Sampling& sampling, bool is_recording) {
  std::string why = "this kernel does not let BPF watch sockets, as Linux 6.5 and later do";
  if (sampling.abilities.tracing == Support::NotOnThisSystem) {
    why = "rsvp does not count it on macOS";
  } else if (is_recording) {
    why = "it was not recorded";
  } else if (sampling.rights != Rights::Root) {
    why = advice_on_rights(sampling.rights, "");
  } else if (sampling.abilities.tracing != Support::Yes) {
    why = "it takes BPF";
  }
  return warning("network_uncounted", why);
}

std::string no_line_information(const Snapshot& snapshot, FunctionId function) {
  const ModuleId id = snapshot[function].module;
  if (!id) return fmt::format("no line information: {} stands for no code", snapshot[function].name);
  const Module& module = snapshot[id];
  if (module.kind != Module::Kind::File)
    return fmt::format("no line information in {}: this code comes from no file", module.name);
  if (!module.awaits_debug_data)
    return fmt::format("no line information in {}: {}", module.name, advice_on_lines(snapshot, id));
  if (has_warning(snapshot, "debug_data_unfinished"))
    return fmt::format("no line information in {}: rsvp stopped waiting for its debug data", module.name);
  return fmt::format("no lines yet: rsvp has not finished reading the debug data of {}", module.name);
}

}  // namespace rsvp
