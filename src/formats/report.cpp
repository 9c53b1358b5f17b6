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
  // A report is about a stretch of time, not about its last moment.
  snapshot.sampling.threads_on_ptrace = snapshot.most_threads_on_ptrace;
  std::ranges::move(unmatched_names(snapshot, query), std::back_inserter(warnings));
}

}  // namespace rsvp
