#include "analysis/wording/run_path_wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/frames/frame_figures.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/process_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::array kActivitiesInOrder{Activity::Running, Activity::Runnable, Activity::Waiting,
                                        Activity::Unknown};
constexpr std::size_t kLongestCommandInStep = 100;
constexpr std::size_t kLongestPlaceInStep = 80;
constexpr std::size_t kLongestCalleeInStep = 40;
constexpr std::size_t kCalleesInRunStep = 3;
// Fewer samples than this cannot show that a function has most of the time.
constexpr std::size_t kFewestSamplesInStep = 5;

// Options go first, since it is the files among them that tell one compiler from the next.
std::string shortened_command(const std::string& command) {
  if (text_length(command) <= kLongestCommandInStep) return command;
  std::string_view rest = command;
  std::string text(file_name_of(take_word(rest)));
  for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
    const bool is_option = word.starts_with('-');
    if (!is_option || !text.ends_with("…")) text += fmt::format(" {}", is_option ? "…" : word);
  }
  if (text_length(text) <= kLongestCommandInStep) return text;
  constexpr std::size_t kStart = kLongestCommandInStep / 3;
  return text.substr(0, offset_of_character(text, kStart)) + keep_end(text, kLongestCommandInStep - kStart);
}

// ", mostly in compile (about 50% parse, 30% optimize)". A step keeps few samples, so the shares are rough.
std::string running_place_text(const Snapshot& snapshot, const RunStep& step, const StepPlace& place) {
  const std::string where = place_text(snapshot, place, Activity::Running);
  if (where.empty() || step.stacks.size() < kFewestSamplesInStep) return {};
  std::string split;
  for (const CalleeTime& callee :
       std::span(place.split).first(std::min(place.split.size(), kCalleesInRunStep))) {
    const long tenths = std::lround(10 * to_seconds(callee.time) / to_seconds(step.sampled));
    if (tenths == 0) break;
    split += fmt::format("{}{}0% {}", split.empty() ? "about " : ", ", tenths,
                         keep_end(snapshot[callee.function].name, kLongestCalleeInStep));
  }
  return ", mostly in " + keep_end(where, kLongestPlaceInStep) + (split.empty() ? "" : " (" + split + ")");
}

// " (sleep) in main > nanosleep". Of several waits, only the longest is known.
std::string waiting_place_text(const Snapshot& snapshot, const RunStep& step) {
  const RunStep::Wait& wait = step.longest_wait;
  std::string text;
  if (wait.kind != WaitKind::Unknown && wait.kind != WaitKind::Other)
    text += fmt::format(" ({})", name_of(wait.kind));
  if (const std::string where = place_text(snapshot, wait.stack, Activity::Waiting); !where.empty())
    text += " in " + keep_end(where, kLongestPlaceInStep);
  if (const std::string waker = waker_text(snapshot, wait.ended_by, wait.kind); !waker.empty())
    text += ", ended by " + waker;
  if (text.empty() || wait.length >= step.time(Activity::Waiting) * 49 / 50) return text;
  return ", at the longest for " + run_time_text(wait.length) + text;
}

RunPathRow run_path_row(const Snapshot& snapshot, const RunStep& step, std::string name) {
  // As in an episode, a step absorbs interruptions of up to 1/50 of its length.
  const auto is_notable = [&](Activity activity) { return step.time(activity) > step.length() / 50; };
  const bool is_mixed = std::ranges::count_if(kActivitiesInOrder, is_notable) > 1;
  const StepPlace place = place_of(snapshot, step);
  RunPathRow row{.length = step.length(), .name = std::move(name), .begin = step.begin};
  for (const Activity activity : kActivitiesInOrder) {
    if (!is_notable(activity)) continue;
    if (!row.doing.empty()) row.doing += "; ";
    if (is_mixed) row.doing += run_time_text(step.time(activity)) + " ";
    row.doing += name_of(activity);
    if (activity == Activity::Running) row.doing += running_place_text(snapshot, step, place);
    if (activity == Activity::Waiting) row.doing += waiting_place_text(snapshot, step);
  }
  row.activity = std::ranges::max(kActivitiesInOrder, {}, [&](Activity each) { return step.time(each); });
  row.stack = row.activity == Activity::Waiting ? step.longest_wait.stack : place.stack;
  return row;
}

std::string run_summary_text(const RunStep& total, std::uint64_t processes) {
  std::string parts;
  for (const Activity activity : kActivitiesInOrder) {
    if (total.time(activity) > Duration{})
      parts += fmt::format("{}{} {}", parts.empty() ? "" : ", ", run_time_text(total.time(activity)),
                           name_of(activity));
  }
  return fmt::format("{} through {} {}: {}", run_time_text(total.length()), count_text(processes),
                     processes == 1 ? "process" : "processes", parts);
}

std::vector<std::string> run_path_notes(const Snapshot& snapshot, const RunStep& total) {
  std::vector<std::string> notes;
  if (total.inferred_links > 0) {
    notes.push_back(fmt::format("Wake-ups could not be seen, so {} of this path {} inferred.",
                                counted(total.inferred_links, "link"),
                                total.inferred_links == 1 ? "is" : "are"));
  }
  if (!snapshot.waits.tracing.knows_wakers && total.time(Activity::Waiting) > total.length() / 50)
    notes.emplace_back("A wait on this path may have been for another process.");
  if (!snapshot.root().exit)
    notes.emplace_back("The command had not ended, so the path leads to where it then was.");
  return notes;
}

std::string rest_text(Duration whole, const std::vector<RunPathRow>& rows, std::uint64_t all,
                      std::string_view noun) {
  for (const RunPathRow& row : rows) whole -= row.length;
  return all > rows.size() ? run_time_text(whole) + " in " + counted(all - rows.size(), noun) : "";
}

}  // namespace

std::string run_time_text(Duration time) {
  return time < std::chrono::milliseconds(10) ? milliseconds_text(time) + " ms" : duration_text(time);
}

std::optional<RunPathWords> run_path_words(const Snapshot& snapshot, std::size_t most_programs,
                                           std::size_t most_steps) {
  if (!snapshot.whole_run || !snapshot.has_several_processes()) return std::nullopt;
  const RunPath& path = *snapshot.whole_run;
  const RunStep total = total_of(path);
  RunPathWords words{.length = total.length(), .notes = run_path_notes(snapshot, total)};

  const std::vector<ProgramTime> programs = time_by_program(snapshot, path);
  std::uint64_t processes = 0;
  for (const ProgramTime& program : programs) {
    processes += program.processes;
    if (words.programs.size() == most_programs) continue;
    const std::string count =
        program.processes > 1 ? ", " + count_text(program.processes) + " processes" : "";
    words.programs.push_back(run_path_row(snapshot, program.sum, program.name + count));
  }
  words.summary = run_summary_text(total, processes);
  words.other_programs = rest_text(words.length, words.programs, programs.size(), "other program");

  for (const RunStep* step : longest_steps(path, most_steps)) {
    const ProcessRecord* process = snapshot.find_process_of(step->thread);
    RunPathRow& row = words.steps.emplace_back(
        run_path_row(snapshot, *step,
                     process != nullptr ? process_title(*process) : program_name(snapshot, step->thread)));
    if (process != nullptr) row.command_line = shortened_command(process->command_line);
  }
  words.other_steps = rest_text(words.length, words.steps, processes, "shorter step");
  return words;
}

}  // namespace rsvp
