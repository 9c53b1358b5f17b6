#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "app/watch/incident_log.h"

namespace rsvp {

// All that it takes to write an incident, however much later that is.
struct PendingIncident {
  CauseKey key;
  Incident incident;
  Date date;
  std::shared_ptr<const std::string> excerpt;  // from RecentRecording; null if there was no room for it
  Event origin;
  SourceReader read_source;
};

// Writes incidents on a thread of low priority. A page can take seconds on a busy machine, and the next
// incident must meanwhile be found while its seconds are still held.
class IncidentWriter {
 public:
  // Throws Error.
  explicit IncidentWriter(const Options& options) : options_(options), log_(options.watch) {}
  IncidentWriter(const IncidentWriter&) = delete;
  IncidentWriter& operator=(const IncidentWriter&) = delete;
  ~IncidentWriter() { stop(); }

  // Never waits. Once too much is waiting, an incident is only counted.
  void add(PendingIncident pending);
  // Writes the rest, and tells how often each cause came. False if something could not be written.
  bool finish();

 private:
  void write_until_done();
  IncidentFiles files_of(const PendingIncident& pending) const;
  void stop();

  const Options& options_;
  IncidentLog log_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<PendingIncident> waiting_;
  std::uint64_t uncounted_ = 0;
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace rsvp
