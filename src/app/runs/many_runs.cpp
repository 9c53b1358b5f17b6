#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "analysis/history/shown_stacks.h"
#include "analysis/wording/wording.h"
#include "app/cli/messages.h"
#include "app/cli/option_list.h"
#include "app/runs/runs.h"
#include "app/watch/incident_folder.h"
#include "platform/files/output_file.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

namespace fs = std::filesystem;

// Hidden files are left out: an archive from a Mac has a ._run.rsvp beside each run.rsvp.
std::vector<std::string> recordings_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::error_code ignored;
    if (name.starts_with('.')) entry.disable_recursion_pending();
    if (!name.starts_with('.') && CLI::detail::to_lower(name).ends_with(".rsvp") &&
        entry->is_regular_file(ignored))
      paths.push_back(entry->path());
  }
  if (error)
    throw Error(fmt::format("cannot read all of the folder {}: {}", printable(folder), error.message()));
  if (paths.empty())
    throw Error(fmt::format("the folder {} has no recording: their names end in .rsvp", printable(folder)));
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> recordings_among(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code error;
    if (fs::is_directory(path, error)) {
      std::ranges::move(recordings_in(path), std::back_inserter(files));
    } else if (fs::is_regular_file(path, error)) {
      files.push_back(path);
    } else {
      throw Error(fmt::format("cannot read {}: {}", printable(path),
                              error ? error.message() : "each of several recordings must be a file"));
    }
  }
  return files;
}

// What --watch has counted in the folders that were given whole, since it keeps only a few repeats of each
// cause.
std::map<std::string, LostTime> counted_in(const std::vector<std::string>& recordings,
                                           const std::vector<std::string>& given) {
  constexpr std::size_t kMostIndexBytes = 64U << 20U;
  const std::set named(given.begin(), given.end());
  std::set<fs::path> folders;
  for (const std::string& path : recordings) {
    std::error_code ignored;
    if (!named.contains(path))
      folders.insert(fs::weakly_canonical(fs::absolute(path, ignored).parent_path(), ignored));
  }
  std::map<std::string, LostTime> sums;
  for (const fs::path& folder : folders) {
    const auto file = FileTree().open(folder / IncidentFolder::kIndexName);
    const auto index = file ? IncidentIndex::from_json(file->read(0, kMostIndexBytes)) : std::nullopt;
    for (const CountedCause& each : index.value_or(IncidentIndex{}).causes) {
      const std::string cause = printable(each.key.cause);
      if (each.lost > Duration{})
        sums[cause].add({"kind " + printable(each.key.kind), cause, each.count, each.lost});
    }
  }
  return sums;
}

// Incidents that come close together share seconds of one run, and a file may be given twice. So the files
// are read in the order of their starts, and of each only what no earlier one of its run has covered.
class RunsReader {
 public:
  explicit RunsReader(const Options& options) : options_(options) {}

  RunsReport read(const std::vector<std::string>& paths) && {
    std::vector<std::pair<Timestamp, std::string>> by_start;
    for (const std::string& path : paths) {
      attempt([&] {
        Playback playback(path);
        playback.check_is_not_among(options_.outputs);
        by_start.emplace_back(playback.take_first_events().front().time, path);
      });
    }
    std::ranges::stable_sort(by_start, {}, [](const auto& each) { return each.first; });
    ProgressLine progress;
    for (std::size_t i = 0; i < by_start.size(); ++i) {
      progress.show(
          fmt::format("reading {} of {}", count_text(i + 1), counted(by_start.size(), "recording")));
      attempt([&] { add(by_start[i].second); });
    }
    if (runs_.rows().empty()) throw Error(unread_.front());
    for (const auto& [cause, loss] : counted_in(paths, options_.runs)) runs_.add_counted(loss);
    return {std::move(runs_), std::move(unread_), duplicates_};
  }

 private:
  struct KnownRun {
    std::size_t run = 0;
    Timestamp until;
    std::set<Timestamp> incidents;  // their beginnings
  };
  using RunKey = std::tuple<std::uint64_t, Pid, Timestamp>;

  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      unread_.emplace_back(error.what());
    }
    if (interrupt_requested()) throw Error("interrupted while reading the recordings");
  }

  Snapshot read_whole(const std::string& path, const HistoryLimits& limits,
                      std::optional<std::string>& damage) const {
    Playback playback(path);
    History history(limits, options_.frame_rules.over(playback.rules()));
    playback.play([&](const Events& events) { history.add(events); }, interrupt_requested);
    damage = playback.damage();
    Snapshot snapshot = history.snapshot();
    show_interpreter(snapshot, options_.query.with_interpreter_frames);
    return snapshot;
  }

  void add(const std::string& path) {
    std::optional<std::string> damage;
    Snapshot snapshot = read_whole(path, kWholeRunLimits, damage);
    if (damage) unread_.push_back(*damage + "; only what comes before that is counted");

    // An old recording has no such number, and is known only as the copy of another.
    const std::uint64_t number = snapshot.origin ? snapshot.origin->run : 0;
    const auto [known, is_first] =
        known_.try_emplace({number, snapshot.root().target.pid, number == 0 ? snapshot.start : Timestamp{}});
    KnownRun& earlier = known->second;
    const bool is_sequel = !is_first;
    const bool overlaps = earlier.until > snapshot.start;
    const bool has_new_incident =
        snapshot.incident && earlier.incidents.insert(snapshot.incident->begin).second;
    if (is_sequel && earlier.until >= snapshot.now && !has_new_incident) {
      ++duplicates_;
      return;
    }
    if (overlaps) {
      // A part of a run needs the times that a whole one does without.
      HistoryLimits with_times = kOpenedFileLimits;
      with_times.switches = kWholeRunLimits.switches;
      with_times.segments = 0;
      with_times.spans = kMostCallsOfAPart;
      snapshot = read_whole(path, with_times, damage);
    }
    const RunSet::Sequel sequel{earlier.run, overlaps ? std::optional(earlier.until) : std::nullopt};
    earlier.run = runs_.add(printable(path), snapshot, options_.query,
                            is_sequel ? std::optional(sequel) : std::nullopt);
    earlier.until = std::max(earlier.until, snapshot.now);
  }

  static constexpr std::size_t kMostCallsOfAPart = 1'000'000;

  const Options& options_;
  RunSet runs_;
  std::map<RunKey, KnownRun> known_;
  std::vector<std::string> unread_;
  std::size_t duplicates_ = 0;
};

}  // namespace

Outcome report_on_runs(Options options) {
  print_report_unless_written(options);
  const std::vector<std::string> paths = recordings_among(options.runs);
  std::vector<OutputFile> files;
  files.reserve(options.outputs.size());
  for (const OutputChoice& output : options.outputs) files.push_back(OutputFile::open(output.path));
  RunsReport report = RunsReader(options).read(paths);
  report.check(options.checks);
  bool succeeded = report.unread.empty();
  for (const std::string& text : report.unread) tell_user(text);
  for (std::size_t i = 0; i < files.size(); ++i) {
    try {
      files[i].replace_contents(options.outputs[i].format->write_runs(report));
      if (options.outputs[i].path != "-")
        tell_user(fmt::format("wrote {} ({})", printable(files[i].name()), title_of(report)));
    } catch (const Error& error) {
      tell_user(error.what());
      succeeded = false;
    }
  }
  return outcome_of(succeeded, report.checks);
}

}  // namespace rsvp
