#include "formats/report_findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/summary/hot_code.h"
#include "analysis/summary/run_summary.h"
#include "analysis/transactions/transaction_causes.h"
#include "analysis/wording/crash_wording.h"
#include "analysis/wording/lock_wording.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/change_report.h"
#include "formats/report_wording.h"

namespace rsvp {
namespace {

constexpr std::size_t kHotRows = 3;
constexpr std::size_t kWaitersInFinding = 4;
constexpr std::size_t kFindingNameLength = 80;
// A smaller change of the resident size is not worth a word, unless it shows in the rounded figures.
constexpr std::uint64_t kNotableBytes = 1U << 20U;

using OptionalFinding = std::optional<ReportFinding>;

OptionalFinding incident_finding(const Snapshot& snapshot) {
  if (!snapshot.incident) return std::nullopt;
  const Incident& incident = *snapshot.incident;
  return ReportFinding{
      "Incident",
      "summary",
      "rsvp saved only the seconds around this:",
      {{incident.begin < snapshot.start ? "from earlier" : "at " + seconds_into_run(snapshot, incident.begin),
        incident.sentence}}};
}

OptionalFinding crash_finding(const Snapshot& snapshot) {
  if (!snapshot.failure) return std::nullopt;
  const Failure& failure = *snapshot.failure;
  return ReportFinding{"Crash", "failure",
                       fmt::format("{}, on thread {}{}.", crash_text(snapshot, failure),
                                   thread_and_process_name(snapshot, failure.thread),
                                   failure.action.empty() ? "" : ", during " + failure.action)};
}

ReportFinding::Row cause_row(const Snapshot& snapshot, const Episode& episode, const Cause& cause) {
  return {"at " + seconds_into_run(snapshot, episode.begin), cause.sentence};
}

// Of the late frames or slow calls, `all` were counted, `kept` have a cause, and `count` have this one.
std::string main_cause_text(std::uint64_t all, std::uint64_t kept, std::uint64_t count, Duration lost,
                            const std::string& cause, bool shows_worst) {
  const std::string_view end = shows_worst ? ". The worst:" : ":";
  if (count == all)
    return fmt::format("{} lost {} to {}{}", all == 1 ? "It" : "They", duration_text(lost), cause, end);
  return fmt::format(
      "{} time was lost to {}: {} in {} of them.{}",
      kept < all ? fmt::format("Among the {} that rsvp kept, the most", count_text(kept)) : "The most", cause,
      duration_text(lost), count_text(count), shows_worst ? " The worst:" : "");
}

OptionalFinding hitches_finding(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  if (!snapshot.frames.source) return std::nullopt;
  const FrameFigures figures = whole_run_figures(snapshot.frames);
  const HitchCauses& hitches = report.hitches;
  const std::string frames = counted(figures.count, "frame");
  const Duration open = unfinished_frame(snapshot);
  const bool is_silent = open > snapshot.frames.rules.frozen;
  const std::string silence = fmt::format(" frame ended in the last {}.", duration_text(open));
  if (hitches.groups.empty()) {
    if (figures.measured == 0 || hitches.all > 0) return std::nullopt;
    return ReportFinding{
        "Frames", "frames",
        fmt::format("No hitch was found in {}.{}", frames, is_silent ? " But no" + silence : "")};
  }
  const HitchGroup& group = hitches.groups.front();
  const std::size_t worst = group.hitches.front();
  // A slow stretch may hold frames that were each too little late to drop one.
  std::uint64_t kept = 0;
  for (const HitchGroup& each : hitches.groups) kept += each.frames;
  const std::uint64_t all = kept + (hitches.are_all_kept() ? 0 : hitches.all - hitches.kept);
  return ReportFinding{
      "Hitches",
      "hitches",
      fmt::format("{}{} of {} {} late. {}", is_silent ? "No" + silence + " Before that, " : "",
                  count_text(all), frames, all == 1 ? "was" : "were",
                  main_cause_text(all, kept, group.frames, group.late, group.name, group.hitches.size() > 1)),
      {cause_row(snapshot, *snapshot.frames.hitches[worst].episode, hitches.causes[worst])}};
}

OptionalFinding deadlock_finding(const Snapshot& snapshot) {
  if (snapshot.locks.deadlocks.empty()) return std::nullopt;
  const Deadlock& deadlock = snapshot.locks.deadlocks.front();
  ReportFinding finding{deadlock.is_certain ? "Deadlock" : "Deadlock?", "locks",
                        deadlock_text(deadlock) + '.'};
  for (const LockWaiter& waiter : at_most(kWaitersInFinding, deadlock.cycle))
    finding.rows.push_back({"", waiter_text(snapshot, waiter)});
  return finding;
}

OptionalFinding contention_finding(const Snapshot& snapshot) {
  const std::vector<ContendedLock> locks = contended_locks(snapshot);
  if (locks.empty() || !is_much_contended(snapshot, locks.front())) return std::nullopt;
  return ReportFinding{"Locks", "locks", contention_sentences(snapshot, locks.front())};
}

OptionalFinding open_finding(const Snapshot& snapshot) {
  const std::vector<OpenEntry> entries = open_transactions(snapshot);
  if (entries.empty() || !entries.front().is_overdue) return std::nullopt;
  const TransactionKind& kind = snapshot.transactions[entries.front().kind];
  const OpenTransaction& open = *entries.front().open;
  return ReportFinding{"Still open",
                       "open",
                       open_text(snapshot, kind, open) + '.',
                       {{"cause", explain(snapshot, kind, open).sentence}}};
}

OptionalFinding startup_finding(const Snapshot& snapshot) {
  const auto kind =
      std::ranges::find(snapshot.transactions, TransactionSource::Startup, &TransactionKind::source);
  if (kind == snapshot.transactions.end() || kind->kept.empty()) return std::nullopt;
  return ReportFinding{
      "Start-up", "transactions",
      "rsvp saw the first frame after " + explain(snapshot, *kind, *kind->kept.front()).sentence + '.'};
}

OptionalFinding transactions_finding(const Snapshot& snapshot) {
  const std::optional<SlowTransactions> slow = slowest_transactions(snapshot);
  if (!slow) return std::nullopt;
  const TransactionSummary& summary = slow->summary;
  const std::string name = keep_end(slow->name, kFindingNameLength);
  const std::string median = milliseconds_text(summary.median);
  ReportFinding finding{"Calls", "transactions"};
  if (summary.count == 1) {
    finding.text = fmt::format("{} finished once, in {} ms.", name, milliseconds_text(summary.longest));
  } else if (summary.outlier_count == 0) {
    finding.text = fmt::format("{} finished {} times, with a median of {} ms.{}", name,
                               count_text(summary.count), median, slow->worst ? " The slowest:" : "");
  } else {
    finding.text = fmt::format("{} was slow in {} of {}, whose median is {} ms.", name,
                               count_text(summary.outlier_count), counted(summary.count, "call"), median);
    if (slow->worst)
      finding.text += ' ' + main_cause_text(summary.outlier_count, summary.outliers.size(), slow->in_group,
                                            slow->lost, slow->cause.group, slow->in_group > 1);
  }
  if (slow->worst) finding.rows.push_back(cause_row(snapshot, *slow->worst, slow->cause));
  return finding;
}

// Of the requests, or of the event loops.
OptionalFinding automatic_finding(const Snapshot& snapshot, TransactionSource source) {
  const std::optional<SlowTransactions> slow = slowest_transactions(snapshot, source);
  const bool is_loop = source == TransactionSource::EventLoop;
  if (!slow || (is_loop && slow->summary.outlier_count == 0)) return std::nullopt;
  const TransactionSummary& summary = slow->summary;
  const std::string name = keep_end(slow->name, kFindingNameLength);
  const std::string median = milliseconds_text(summary.median);
  ReportFinding finding{is_loop ? "Stalls" : "Requests", "transactions"};
  if (is_loop) {
    finding.text = fmt::format("The {} stalled in {} of {}, whose median is {} ms.", name,
                               count_text(summary.outlier_count), counted(summary.count, "turn"), median);
  } else if (summary.outlier_count == 0) {
    finding.text =
        fmt::format("{} to {} took a median of {} ms, and none stands out.{}",
                    counted(summary.count, "request"), name, median, slow->worst ? " The slowest:" : "");
  } else {
    finding.text =
        fmt::format("{} of {} to {} {} slow. The median is {} ms, and p99 is {} ms.",
                    count_text(summary.outlier_count), counted(summary.count, "request"), name,
                    summary.outlier_count == 1 ? "was" : "were", median, milliseconds_text(summary.p99));
  }
  if (!slow->worst) return finding;
  if (summary.outlier_count > 0)
    finding.text += ' ' + main_cause_text(summary.outlier_count, summary.outliers.size(), slow->in_group,
                                          slow->lost, slow->cause.group, slow->in_group > 1);
  finding.rows.push_back(cause_row(snapshot, *slow->worst, slow->cause));
  return finding;
}

std::string_view waiting_text(const MainWait& wait) {
  if (wait.activity == Activity::Runnable) return "ready to run but without a CPU";
  switch (wait.kind) {
    case WaitKind::Lock:
      return "waiting, mostly for a lock, a condition or another thread";
    case WaitKind::Disk:
      return "waiting, mostly for the disk";
    case WaitKind::Stream:
      return "waiting, mostly for a socket or a pipe";
    case WaitKind::Sleep:
      return "waiting, mostly in timed sleeps";
    case WaitKind::Event:
      return "waiting, mostly for events such as input or requests";
    case WaitKind::Other:
    case WaitKind::Unknown:
      break;
  }
  return "waiting";
}

OptionalFinding waiting_finding(const Report& report) {
  const std::optional<MainWait> wait = main_wait(report.snapshot, report.query);
  if (!wait) return std::nullopt;
  const std::string load = wait->cpu_load < 0.01 ? "under 1%" : fmt::format("{:.0f}%", wait->cpu_load * 100);
  ReportFinding finding{
      "Waiting", report.query.measure().has_waits ? "waits" : "threads",
      fmt::format("{} used {} of one core. Thread {} spent {}{:.0f}% of its time {}.",
                  report.snapshot.has_several_processes() ? "All processes together" : "The program", load,
                  thread_and_process_name(report.snapshot, wait->thread), wait->is_estimated ? "about " : "",
                  wait->share * 100, waiting_text(*wait))};
  if (const std::string place = call_place_text(report.snapshot, wait->place); !place.empty())
    finding.rows.push_back({"mostly in", place});
  return finding;
}

std::string hot_code_text(const Snapshot& snapshot, const HotCode& hot) {
  // `understood` is the module that need not be named.
  const auto name = [&](FunctionId id, ModuleId understood) {
    const Function& function = snapshot[id];
    const bool needs_module = function.module && function.module != understood && !function.unnamed &&
                              (snapshot.has_several_processes() || !snapshot.is_program(function.module)) &&
                              snapshot[function.module].kind == Module::Kind::File;
    return keep_end(function.name, kFindingNameLength) +
           (needs_module ? fmt::format(" ({})", snapshot[function.module].name) : "");
  };
  const ModuleId module = snapshot[hot.function].module;
  std::string text = name(hot.function, {});
  if (module && snapshot[module].unnamed_code == hot.function) {
    text = snapshot[module].kind == Module::Kind::Jit ? "unnamed code from a JIT compiler"
                                                      : "unnamed code in " + snapshot[module].name;
  }
  if (hot.named_caller) text += ", mostly called through " + name(hot.named_caller, module);
  if (!hot.is_mostly_in_calls) return text;
  text += hot.named_caller ? ", and mostly in " : ", mostly in ";
  if (hot.main_calls.empty()) return text + "library code";
  text += name(hot.main_calls.front(), module);
  return hot.main_calls.size() > 1 ? text + " and " + name(hot.main_calls.back(), module) : text;
}

std::string ranked_by_text(const Report& report) {
  const Measure& measure = report.query.measure();
  if (measure.is_of_blocks) return measure.mode == Mode::Heap ? "bytes still held" : "bytes allocated";
  if (!measure.is_time()) return fmt::format("{}s", measure.noun);
  // A step has all of its time in any mode.
  const Measure& shown = report.query.scope.kind == Scope::Kind::Step ? measure_of(Mode::Wall) : measure;
  if (shown.has_waits) return fmt::format("time spent {}", shown.unit);
  return fmt::format("{}{}", measure.unit,
                     report.snapshot.sampling.includes_kernel_time ? "" : " outside the kernel");
}

OptionalFinding functions_finding(const Report& report) {
  const Profile& profile = report.profile;
  ReportFinding finding{"Functions", "functions"};
  bool all_keep_library_calls = true;
  for (const HotCode& hot : hot_code(report.snapshot, profile, kHotRows)) {
    if (hot.tally.samples < kFewestSamplesToRank) break;
    all_keep_library_calls = all_keep_library_calls && hot.keeps_library_calls;
    finding.rows.push_back(
        {percent_text(hot.tally.share_of(profile.total)), hot_code_text(report.snapshot, hot)});
  }
  if (!finding.rows.empty()) {
    const bool is_recent = !is_narrowed(report.query) && (report.query.newest || report.query.after);
    finding.text =
        fmt::format("Ranked by {}{}, counting the {}library code that each calls:", ranked_by_text(report),
                    is_recent ? ' ' + stretch_text(report) : "", all_keep_library_calls ? "" : "standard ");
  } else if (profile.total.samples > 0) {
    finding.text =
        fmt::format("None stands out, with only {}.", counted_units(report, profile.total.samples));
  } else {
    finding.text = why_empty(report.snapshot, report.query.measure());
  }
  return finding;
}

OptionalFinding memory_finding(const Snapshot& snapshot) {
  const std::optional<MemoryChange> memory = memory_change(snapshot);
  if (!memory) return std::nullopt;
  const auto size = [](std::uint64_t bytes) { return bytes_text(static_cast<double>(bytes)); };
  const auto exceeds = [&](std::uint64_t more, std::uint64_t less) {
    return more > less && (more - less >= kNotableBytes || size(more) != size(less));
  };
  const auto [first, last, peak, midway, since_midway] = *memory;
  const auto [least, most] = std::minmax(memory->first, memory->last);
  const std::string subject = "The resident size" + of_all_processes_text(snapshot);
  std::string text = fmt::format("{} was {} at the start and at the end", subject, size(last));
  if (exceeds(most, least)) {
    text = fmt::format("{} {}{} from {} to {}", subject, last > first ? "grew" : "fell",
                       size(first) == size(last) ? " by " + size(most - least) + "," : "", size(first),
                       size(last));
  }
  if (exceeds(peak, most) && size(peak) != size(most)) text += ", with a peak of " + size(peak);
  text += '.';
  if (exceeds(last, first)) {
    const std::string span = duration_text(since_midway);
    text += last > midway ? fmt::format(" It gained {} over the last {}.", size(last - midway), span)
                          : fmt::format(" It ended no larger than it was {} earlier.", span);
  }
  return ReportFinding{"Memory", "graphs", text};
}

}  // namespace

std::optional<ReportFinding> checks_finding(const std::vector<CheckResult>& checks) {
  if (checks.empty()) return std::nullopt;
  const auto failed = static_cast<std::uint64_t>(std::ranges::count(checks, false, &CheckResult::holds));
  ReportFinding finding{
      "Checks", "summary",
      failed > 0 ? fmt::format("{} of {} failed.", count_text(failed), counted(checks.size(), "check"))
      : checks.size() == 1 ? "The check holds."
                           : "All checks hold."};
  for (const CheckResult& result : checks)
    finding.rows.push_back({result.holds ? "holds" : "FAILED", result_text(result)});
  return finding;
}

std::vector<ReportFinding> findings_of(const Report& report) {
  std::vector<ReportFinding> findings;
  const auto add = [&](OptionalFinding finding) {
    if (finding) findings.push_back(std::move(*finding));
  };
  const bool is_whole = !is_narrowed(report.query);
  add(checks_finding(report.checks));
  if (report.comparison) std::ranges::for_each(change_findings(report), add);
  if (is_whole) {
    add(incident_finding(report.snapshot));
    add(crash_finding(report.snapshot));
    add(deadlock_finding(report.snapshot));
    if (report.query.measure().is_of_blocks) std::ranges::for_each(heap_findings(report), add);
    add(open_finding(report.snapshot));
    add(hitches_finding(report));
    add(transactions_finding(report.snapshot));
    add(automatic_finding(report.snapshot, TransactionSource::Socket));
    add(automatic_finding(report.snapshot, TransactionSource::EventLoop));
    add(contention_finding(report.snapshot));
    add(startup_finding(report.snapshot));
    // A game waits between its frames, and a server between its calls. Their causes say more.
    const bool has_calls = std::ranges::any_of(report.snapshot.transactions, [](const TransactionKind& kind) {
      return kind.source != TransactionSource::Startup;
    });
    if (report.hitches.groups.empty() && !has_calls && !report.query.measure().is_of_blocks)
      add(waiting_finding(report));
  }
  add(functions_finding(report));
  if (is_whole && !report.query.measure().is_of_blocks) std::ranges::for_each(heap_findings(report), add);
  if (is_whole) add(memory_finding(report.snapshot));
  return findings;
}

}  // namespace rsvp
