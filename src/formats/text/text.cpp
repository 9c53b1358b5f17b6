#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/process/rates.h"
#include "analysis/process/threads.h"
#include "analysis/profile/hot_lines.h"
#include "analysis/profile/outline.h"
#include "analysis/profile/shallow_trees.h"
#include "analysis/requests/request_rates.h"
#include "analysis/wording/heap_wording.h"
#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "formats/change_report.h"
#include "formats/text/text_parts.h"

namespace rsvp {
namespace {

constexpr std::size_t kListedThreads = 32;
constexpr std::size_t kLeastListedFunctions = 25;
constexpr std::size_t kMostListedFunctions = 100;
constexpr double kListedShare = 0.005;
constexpr std::size_t kLeastNameWidth = 24;
constexpr std::size_t kLeastThreadNameWidth = 16;
constexpr std::size_t kDetailedFunctions = 10;
constexpr double kDetailedShare = 0.01;
constexpr std::size_t kListedLines = 10;
constexpr OutlineLimits kWholeTree{.min_share = 0.01, .max_rows = 80};
constexpr OutlineLimits kFunctionTree{.min_share = 0.02, .max_rows = 24};
constexpr std::size_t kNameWidth = 100;

class TextReport : TextPage {
 public:
  explicit TextReport(const Report& report)
      : report_(report), snapshot_(report.snapshot), profile_(report.profile), chosen_(chosen_time(report)) {}

  std::string write() && {
    summary();
    // What was asked for comes first.
    if (report_.comparison) write_table(*this, changes_table(report_));
    if (!is_narrowed(report_.query)) whole_run();
    if (chosen_) chosen_resources();
    write_waits(*this, report_);
    write_processes(*this, report_);
    threads();
    functions();
    if (profile_.total.samples > 0) {
      line("\nCall tree");
      tree(profile_.tree, kWholeTree, "");
    }
    for (const FunctionTally& row : at_most(kDetailedFunctions, profile_.functions)) {
      if (row.self.share_of(profile_.total) >= kDetailedShare) details(row);
    }
    if (is_narrowed(report_.query)) {
      line("\nThe rest of this report covers the whole run.");
      whole_run();
    }
    return take();
  }

 private:
  std::string share(const Tally& tally) const { return percent_text(tally.share_of(profile_.total)); }
  std::string name(FunctionId function) const { return keep_end(snapshot_[function].name, kNameWidth); }

  const Measure& measure() const { return report_.query.measure(); }

  std::string count_heading() const { return fmt::format("{}s", measure().short_noun); }

  std::string block_cells(const std::string& margin, const std::string& blocks) const {
    return measure().is_of_blocks ? fmt::format(" {:>6} {:>6}", margin, blocks) : "";
  }

  std::string from_to(Timestamp begin, Timestamp end) const {
    return fmt::format("from {} to {}", seconds_into_run(snapshot_, begin), seconds_into_run(snapshot_, end));
  }

  std::string stretch() const {
    if (chosen_) return from_to(chosen_->after, chosen_->until);
    return report_.query.scope.kind == Scope::Kind::AllHitches ? "in hitches" : stretch_text(report_);
  }

  void summary() {
    const Target& target = snapshot_.root().target;
    line("rsvp - {} (PID {}, {})", printable(target.path), target.pid.value, target.arch);
    if (snapshot_.origin) line("{}", origin_text(snapshot_));
    if (snapshot_.has_several_processes())
      line("The run covers {}.", counted_processes(count_processes(snapshot_).all));
    if (snapshot_.exit) line("The target {}.", exit_text(*snapshot_.exit));
    for (const std::string& note : query_notes(report_)) line("{}", note);
    write_scope(*this, report_);
    write_findings(*this, findings_of(report_));
    sampling();
    for (const Warning& warning : report_.warnings) line("Warning: {}", text_of(warning));
  }

  void sampling() {
    if (measure().mode == Mode::Heap && !snapshot_.heap.watch.knows_live_bytes()) return line("");
    std::string text =
        fmt::format("{} {}", counted_units(report_, profile_.total.samples),
                    measure().mode == Mode::Heap ? "still held of what was allocated " + stretch()
                    : measure().is_of_blocks     ? "allocated " + stretch()
                                                 : stretch());
    if (measure().is_time()) {
      const std::uint64_t lost = snapshot_.cpu.lost();
      text +=
          fmt::format(", at {} Hz ({}). The run lost {}", count_text(snapshot_.sampling.rate_hz),
                      sampler_text(snapshot_.sampling), lost > 0 ? counted(lost, "sample") : "no samples");
    }
    line("\n{}.", text);
    if (profile_.total.samples > 0)
      line("{} of the profile has an incomplete stack, and {} is in unnamed code.",
           share(profile_.incomplete), share(profile_.unresolved));
    if (main_request_kind(snapshot_)) line("{}", kHowRequestsAreCounted);
  }

  void whole_run() {
    write_failure(*this, snapshot_);
    write_deadlocks(*this, snapshot_);
    write_open_transactions(*this, snapshot_);
    write_run_path(*this, snapshot_);
    write_frames(*this, report_);
    write_transactions(*this, snapshot_);
    write_contention(*this, snapshot_);
    if (const std::optional<Usage> usage = whole_run_usage(snapshot_))
      resources(*usage, "over " + duration_text(usage->rates.time - usage->since), "");
  }

  void chosen_resources() {
    const std::optional<Usage> usage = usage_around(snapshot_, chosen_->after, chosen_->until);
    if (!usage) return line("\nResources: no measurements of that time are kept");
    resources(*usage, "measured " + from_to(usage->since, usage->rates.time),
              ", a change of " + growth_text(*usage));
  }

  void resources(const Usage& usage, const std::string& when, const std::string& growth) {
    const Rates& rates = usage.rates;
    const Target& target = snapshot_.root().target;
    line("\nResources{}, {}", of_all_processes_text(snapshot_), when);
    line("  CPU     {:.0f}% of one core ({:.0f}% of {}); {} in user code, {} in the kernel",
         rates.cpu_load * 100, rates.cpu_load * 100 / target.cores, counted(target.cores, "core"),
         duration_text(usage.user_time), duration_text(usage.system_time));
    line("  Memory  {} resident at the end ({} of RAM){}; the peak was {}", bytes_text(rates.resident_bytes),
         percent_text(rates.resident_bytes / static_cast<double>(target.ram_bytes)), growth,
         bytes_text(usage.peak_bytes));
    line("  Faults  {}", faults_text(rates));
    if (const auto& io = rates.io) {
      line("  Disk    read {}/s, written {}/s", bytes_text(io->disk_read_bytes),
           bytes_text(io->disk_written_bytes));
      if (io->is_disk_only) {
        line("  All I/O {}", all_traffic_note(rates));
      } else {
        line("  All I/O read {}/s, written {}/s, in {}", bytes_text(io->read_bytes),
             bytes_text(io->written_bytes), rate_text(io->calls, "call"));
      }
    } else {
      line("  I/O     not available");
    }
    if (const auto& network = rates.network) {
      line("  Network received {}/s, sent {}/s{}", bytes_text(network->in), bytes_text(network->out),
           network->is_estimated ? " (estimated)" : "");
    }
    if (rates.system_calls && rates.mach_calls) {
      line("  Calls   {}: {} Mach, {} Unix", rate_text(*rates.system_calls, "system call"),
           amount_text(*rates.mach_calls), amount_text(*rates.system_calls - *rates.mach_calls));
    } else if (rates.system_calls) {
      line("  Calls   {}{}", rates.system_calls_estimated ? "about " : "",
           rate_text(*rates.system_calls, "system call"));
    }
    line("  rsvp    itself used {} of one core", percent_text(rates.profiler_load));
  }

  void threads() {
    const std::vector<ThreadRow> rows = listed_threads(report_);
    std::size_t width = kLeastThreadNameWidth;
    for (const ThreadRow& row : at_most(kListedThreads, rows))
      width = std::max(width, text_length(thread_row_name(row.thread)));
    std::size_t process_width = std::string_view("process").size();
    for (const ThreadRow& row : at_most(kListedThreads, rows))
      process_width = std::max(process_width, text_length(process_of_thread_row(snapshot_, row.thread)));
    const auto process_cell = [&](const std::string& text) {
      return snapshot_.has_several_processes() ? fmt::format("{:<{}}  ", text, process_width) : "";
    };
    line("\nThreads\n  {:>9} {:>7} {:>8}  {:<{}}  {}{:<10} last seen in", count_heading(), "share", "tid",
         "name", width, process_cell("process"), "state");
    for (const auto& [thread, tally] : at_most(kListedThreads, rows)) {
      const ThreadPlace place = place_of(snapshot_, thread);
      line("  {:>9} {:>7} {:>8}  {:<{}}  {}{:<10} {}{}", count_text(report_, tally), share(tally),
           thread.tid ? std::to_string(thread.tid.value) : "", thread_row_name(thread), width,
           process_cell(process_of_thread_row(snapshot_, thread)), name_of(thread.state),
           place.function ? name(place.function) : "",
           place.caller ? ", called by " + name(place.caller) : "");
    }
    if (rows.size() > kListedThreads)
      line("  and {}", counted(threads_after(kListedThreads, rows), "more thread"));
  }

  void functions() {
    if (measure().is_time()) {
      line("\nProfile{}", measure().has_waits ? ", in samples of " + unit_text(report_) : "");
    } else {
      line("\nProfile, in {}s", measure().noun);
    }
    if (profile_.total.samples == 0) return line("  {}", why_empty(snapshot_, measure()));
    const auto has_own = [](const FunctionTally& row) { return row.self.samples > 0; };
    const auto all = static_cast<std::size_t>(std::ranges::count_if(profile_.functions, has_own));
    std::size_t listed = 0;
    std::size_t width = kLeastNameWidth;
    for (; listed < std::min(all, kMostListedFunctions); ++listed) {
      const FunctionTally& row = profile_.functions[listed];
      if (listed >= kLeastListedFunctions && row.self.share_of(profile_.total) < kListedShare) break;
      width = std::max(width, text_length(name(row.function)));
    }

    line("  \"own\" is the share in a function's own code, and \"total\" includes what it calls.");
    if (measure().is_of_blocks) line("  The true bytes are within the margin 19 times in 20.");
    line("  {:>9}{} {:>7} {:>7}  {:<{}}  module", count_heading(), block_cells("margin", "blocks"), "own",
         "total", "function", width);
    Tally rest = profile_.total;
    for (const FunctionTally& row : at_most(listed, profile_.functions)) {
      rest = rest - row.self;
      line("  {:>9}{} {:>7} {:>7}  {:<{}}  {}", count_text(report_, row.self),
           block_cells(margin_text(snapshot_.heap.watch, static_cast<double>(row.self.weight), row.blocks),
                       amount_text(row.blocks.blocks)),
           share(row.self), share(row.total), name(row.function), width,
           snapshot_.module_name_of(row.function));
    }
    if (listed < all)
      line("  {:>9}{} {:>7} {:>7}  {}", count_text(report_, rest), block_cells("", ""), share(rest), "",
           counted(all - listed, "more function"));
  }

  void tree(const CallTree& calls, OutlineLimits limits, std::string_view indent) {
    ModuleId program;
    for (const OutlineRow& row : outline(calls, limits)) {
      // Each program has a main of its own, so the row that enters another program names it.
      const ModuleId module = row.function ? snapshot_[row.function].module : ModuleId{};
      const bool enters = module && snapshot_.has_several_processes() && snapshot_.is_program(module) &&
                          std::exchange(program, module) != module;
      line("  {}{:>7}  {}{}{}{}", indent,
           row.has_all_of_parent ? "" : percent_text(row.total.share_of(calls.root().total)), row.branches,
           row.function ? name(row.function) : counted(row.hidden, "more function"),
           enters ? " (" + snapshot_[module].name + ")" : "", row.cut ? " …" : "");
    }
  }

  void function_tree(std::string_view title, const CallTree& calls) {
    if (!calls.root().first_child) return;
    line("  {}", title);
    tree(calls, kFunctionTree, "  ");
  }

  void details(const FunctionTally& row) {
    const Function& function = snapshot_[row.function];
    line("\n{}{}: {}", name(row.function),
         function.module ? " in " + snapshot_.module_name_of(row.function) : "",
         own_and_total_text(report_, row));
    if (function.full_name != function.name) line("  {}", function.full_name);
    function_tree("Incoming: its callers", shallow_incoming_tree(profile_.tree, row.function, kFunctionTree));
    function_tree("Outgoing: what it calls",
                  shallow_outgoing_tree(profile_.tree, row.function, kFunctionTree));
    hot_lines(row.function);
  }

  void hot_lines(FunctionId function) {
    const std::vector<HotLine> lines = lines_with_inlined(snapshot_, profile_, function);
    if (std::ranges::none_of(lines, [](const HotLine& hot) { return static_cast<bool>(hot.file); })) {
      return line("  {}", no_line_information(snapshot_, function));
    }
    Tally all;
    for (const HotLine& hot : lines) all += hot.tally;
    line("  Hot lines");
    std::set<std::string> warnings;
    for (const HotLine& hot : at_most(kListedLines, lines)) {
      std::string place = "no line";
      std::string code;
      if (hot.file) {
        place = fmt::format("{}:{}", printable(file_name_of(snapshot_[hot.file])), hot.line);
        const auto source =
            report_.read_source(snapshot_[hot.file], snapshot_[snapshot_[hot.written_in].module]);
        if (!source->warning.empty()) warnings.insert(printable(source->warning));
        if (hot.line > 0 && hot.line <= source->lines.size()) code = source->lines[hot.line - 1];
        code.erase(0, code.find_first_not_of(' '));
      }
      line("    {:>7}  {:<24}  {}", percent_text(hot.tally.share_of(all)), place,
           keep_start(code, kNameWidth));
    }
    for (const std::string& warning : warnings) line("    {}", warning);
  }

  const Report& report_;
  const Snapshot& snapshot_;
  const Profile& profile_;
  std::optional<ChosenTime> chosen_;
};

}  // namespace

std::string text_report(const Report& report) {
  return TextReport(report).write();
}

}  // namespace rsvp
