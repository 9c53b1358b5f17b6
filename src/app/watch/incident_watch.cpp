#include "app/watch/incident_watch.h"

#include "analysis/summary/run_facts.h"
#include "app/cli/messages.h"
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

IncidentWatch::IncidentWatch(const Options& options, IncidentWriter& writer, IncidentFinder finder)
    : writer_(writer),
      finder_(std::move(finder)),
      recent_(options.frame_rules.over({}), kSecondsAroundIncident, options.command_lines()) {}

void IncidentWatch::record(const Events& events) {
  const std::scoped_lock lock(mutex_);
  recent_.add(events);
}

void IncidentWatch::look(const Snapshot& snapshot, const SourceReader& read_source, bool is_last) {
  const std::vector<Incident> incidents = finder_.find(snapshot, is_last);
  for (const std::string& remark : finder_.take_remarks()) tell_user(remark);
  if (incidents.empty()) return;
  std::unique_lock lock(mutex_);
  const auto excerpt = std::make_shared<const std::string>(recent_.excerpt());
  lock.unlock();
  // The date is read again, since the clock of the events stands still while a laptop sleeps.
  Origin origin = snapshot.origin.value_or(Origin{});
  origin.since_1970 = own_origin().since_1970 - (monotonic_now() - snapshot.now);
  for (const Incident& incident : incidents) {
    writer_.add(
        {{std::string(key_of(incident.kind)), program_of(snapshot), build_id_of(snapshot), incident.cause},
         incident,
         origin.date() - (snapshot.now - incident.begin),
         excerpt,
         {snapshot.now, OriginRead{origin}},
         read_source});
  }
}

}  // namespace rsvp
