#include "app/watch/incident_watch.h"

#include <future>

#include "analysis/history/history.h"
#include "analysis/summary/run_facts.h"
#include "formats/recording/reader.h"
#include "platform/clock.h"
#include "platform/system.h"

namespace rsvp {
namespace {

// Ten seconds before an incident are enough to know the ordinary frames and requests.
constexpr RecentLimits kSecondsAroundIncident{.old_bytes = 0,
                                              .span = std::chrono::seconds(12),
                                              .bytes = 4U << 20U,
                                              .part_span = std::chrono::seconds(4)};

}  // namespace

IncidentWatch::IncidentWatch(const Options& options, IncidentLog& log)
    : options_(options),
      log_(log),
      finder_(options.watch.slower_than),
      recent_(options.frame_rules.over({}), kSecondsAroundIncident, options.command_lines()) {}

void IncidentWatch::record(const Events& events) {
  const std::scoped_lock lock(mutex_);
  recent_.add(events);
}

void IncidentWatch::request() {
  finder_.request(monotonic_now());
}

// The page is made from the recording, so that the two show the same.
IncidentFiles IncidentWatch::files_for(const Incident& incident, Timestamp now,
                                       const SourceReader& read_source) {
  Origin origin = own_origin();
  origin.since_1970 -= monotonic_now() - now;
  std::unique_lock lock(mutex_);
  IncidentFiles files{recent_.copy({{now, OriginRead{origin}}, {now, IncidentFound{incident}}}).bytes};
  lock.unlock();

  // A thread cannot get its priority back, so this one is made for the purpose.
  files.page = std::async(std::launch::async, [&] {
                 name_own_thread("rsvp-incident");
                 lower_own_thread_priority();
                 RecordingReader reader("the incident's recording");
                 reader.feed(files.recording);
                 Events events = reader.next();
                 History history(kWholeRunLimits, reader.rules());
                 for (; !events.empty(); events = reader.next()) history.add(events);
                 history.add(reader.finish());
                 return html_report(
                     {history.snapshot(), options_.query, read_source, nullptr, options_.command_lines()});
               }).get();
  return files;
}

void IncidentWatch::look(const Snapshot& snapshot, const SourceReader& read_source, bool is_last) {
  bool has_written = false;
  for (const Incident& incident : finder_.find(snapshot, is_last)) {
    const CauseKey key{std::string(key_of(incident.kind)), program_of(snapshot), build_id_of(snapshot),
                       incident.cause};
    const Date date = own_origin().date() - (monotonic_now() - incident.begin);
    log_.add(key, incident, date, [&] {
      has_written = true;
      return files_for(incident, snapshot.now, read_source);
    });
  }
  if (has_written) return_free_memory();
}

}  // namespace rsvp
