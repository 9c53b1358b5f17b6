#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/comparison/comparison.h"
#include "analysis/frames/hitch_groups.h"
#include "analysis/profile/profile.h"
#include "formats/checks.h"
#include "formats/command_lines.h"
#include "model/source_text.h"

namespace rsvp {

// What every format is written from.
struct Report {
  Report(Snapshot of, Query asked, SourceReader source_reader, const PinnedProfile* baseline = nullptr,
         CommandLines command_lines = CommandLines::LeaveOut);

  // Fills in `checks`, from the figures of the JSON report.
  void check(const std::vector<Check>& conditions);

  Snapshot snapshot;
  Query query;
  Profile profile;
  std::optional<Comparison> comparison;
  HitchCauses hitches;
  std::vector<Warning> warnings;
  SourceReader read_source;
  std::vector<CheckResult> checks;
};

// What a count in the profile stands for: "1.00 ms of waiting".
std::string unit_text(const Report& report);

// "1,234 samples", "1,234 page faults" or "1.2 KB".
std::string counted_units(const Report& report, std::uint64_t count);

// The same without its noun.
std::string count_text(const Report& report, const Tally& tally);

// "game:0x11a9". A stand-in such as [incomplete] has its name.
std::string address_text(const Snapshot& snapshot, LocationId id);
// Root first.
std::vector<std::string> addresses_of(const Snapshot& snapshot, StackId stack);

// The few with the most time, the heaviest first.
std::vector<StackWeight> most_sampled_stacks(const Episode& episode);

// The profile's stacks, split by the name of their process. Empty unless several processes have samples.
std::map<std::pair<std::string_view, StackId>, Tally> stacks_by_process_name(const Report& report);

// Stacks share their callers in memory, but written in full their size is unbounded. These give a report in
// which the longest are trimmed, with a last warning that says so; or nothing if all fit.
std::optional<Report> with_shorter_profile_stacks(const Report& report);
std::optional<Report> with_shorter_episode_stacks(const Report& report);

// docs/reference/reports.md describes each.
std::string text_report(const Report& report);
std::string json_report(const Report& report);
std::string folded_report(const Report& report);
std::string pprof_report(const Report& report);
// Without ids in its labels, since a store makes a series of each value.
std::string pprof_for_a_store(const Report& report);
// One page that needs no other file; see docs/reference/html.md.
std::string html_report(const Report& report);
// For --stacks: where each living thread is now. Equal stacks of one process are listed once.
std::string thread_stacks_report(const Snapshot& snapshot, const Query& query);

}  // namespace rsvp
