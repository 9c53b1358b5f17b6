#pragma once

#include <string>
#include <vector>

#include "analysis/comparison.h"
#include "analysis/frames/hitch_groups.h"
#include "analysis/profile.h"
#include "model/source_text.h"

namespace rsvp {

// What every format is written from.
struct Report {
  Report(Snapshot of, Query asked, SourceReader source_reader, const PinnedProfile* baseline = nullptr);

  Snapshot snapshot;
  Query query;
  Profile profile;
  std::optional<Comparison> comparison;
  HitchCauses hitches;
  std::vector<Warning> warnings;
  SourceReader read_source;
};

// What a count in the profile stands for: "1.00 ms of waiting".
std::string unit_text(const Report& report);

// "1,234 samples", or "1,234 page faults".
std::string counted_units(const Report& report, std::uint64_t count, std::string_view adjective = "");

// "game:0x11a9". A stand-in such as [incomplete] has its name.
std::string address_text(const Snapshot& snapshot, LocationId id);
// Root first.
std::vector<std::string> addresses_of(const Snapshot& snapshot, StackId stack);

// docs/reports.md describes each.
std::string text_report(const Report& report);
std::string json_report(const Report& report);
std::string folded_report(const Report& report);

}  // namespace rsvp
