#pragma once

#include <string>
#include <vector>

#include "analysis/profile.h"
#include "model/source_text.h"

namespace rsvp {

// What every format is written from.
struct Report {
  Report(Snapshot of, Query asked, SourceReader source_reader);

  Snapshot snapshot;
  Query query;
  Profile profile;
  std::vector<Warning> warnings;
  SourceReader read_source;
};

// docs/reports.md describes each.
std::string text_report(const Report& report);
std::string json_report(const Report& report);
std::string folded_report(const Report& report);

}  // namespace rsvp
