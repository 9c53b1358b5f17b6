#pragma once

#include <mutex>

#include "analysis/incidents/incident_finder.h"
#include "app/watch/incident_writer.h"
#include "formats/recording/recent_recording.h"

namespace rsvp {

// Finds the incidents of one attachment, and keeps the last seconds as a recording for them.
class IncidentWatch {
 public:
  IncidentWatch(const Options& options, IncidentWriter& writer, IncidentFinder finder);

  // Any thread may call this one.
  void record(const Events& events);

  IncidentFinder& finder() { return finder_; }
  void look(const Snapshot& snapshot, const SourceReader& read_source, bool is_last);

 private:
  IncidentWriter& writer_;
  IncidentFinder finder_;
  std::mutex mutex_;
  RecentRecording recent_;
};

}  // namespace rsvp
