#include "formats/report.h"

#include <algorithm>

#include "analysis/warnings.h"

namespace rsvp {

Report::Report(Snapshot of, Query asked, SourceReader source_reader)
    : snapshot(std::move(of)),
      query(std::move(asked)),
      profile(make_profile(snapshot, query)),
      warnings(warnings_for(snapshot, profile)),
      read_source(std::move(source_reader)) {
  std::ranges::move(unmatched_names(snapshot, query), std::back_inserter(warnings));
}

}  // namespace rsvp
