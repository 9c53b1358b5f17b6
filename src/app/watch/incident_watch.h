#pragma once

#include <mutex>

#include "analysis/incidents/incident_finder.h"
#include "app/watch/incident_log.h"
#include "formats/recording/recent_recording.h"

namespace rsvp {

// Turns the incidents of one attachment into files. It keeps the last seconds as a recording for that.
class IncidentWatch {
 public:
  IncidentWatch(const Options& options, IncidentLog& log);

  // Any thread may call this one.
  void record(const Events& events);

  void request();
  void look(const Snapshot& snapshot, const SourceReader& read_source, bool is_last);

 private:
  IncidentFiles files_for(const Incident& incident, Timestamp now, const SourceReader& read_source);

  const Options& options_;
  IncidentLog& log_;
  IncidentFinder finder_;
  std::mutex mutex_;
  RecentRecording recent_;
};

}  // namespace rsvp
