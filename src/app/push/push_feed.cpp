#include "app/push/push_feed.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "analysis/summary/run_facts.h"
#include "app/cli/messages.h"
#include "formats/pprof/push_request.h"

namespace rsvp {
namespace {

constexpr Duration kPushInterval = std::chrono::seconds(10);
// A new address gets its name a moment after its sample.
constexpr Duration kTimeForNames = std::chrono::milliseconds(500);

std::string random_uuid() {
  std::random_device random;
  const auto bits = [&](unsigned count) { return random() >> (32 - count); };
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", bits(32), bits(16), bits(12),
                     0x8000U | bits(14), bits(16), bits(32));
}

}  // namespace

HistoryLimits with_room_for_pushes(HistoryLimits limits) {
  limits.old_samples = std::min(limits.old_samples, limits.samples);
  limits.samples = std::max(limits.samples, HistoryLimits{}.samples);
  limits.span = std::min(limits.span, 2 * kPushInterval);
  return limits;
}

void PushFeed::push_if_due(const Snapshot& snapshot) {
  const Timestamp due = query_.until.value_or(snapshot.start) + kPushInterval;
  const Timestamp known = snapshot.caught_up_at - kTimeForNames;
  if (known >= due) push_until(snapshot, known >= due + kPushInterval ? known : due);
}

void PushFeed::push_rest(const Snapshot& last) {
  push_until(last, last.cpu.recent.empty() ? last.now : std::max(last.now, last.cpu.recent.back().time));
}

void PushFeed::push_until(const Snapshot& snapshot, Timestamp until) {
  query_.after = query_.until.value_or(snapshot.start - Duration(1));
  query_.until = until;
  if (snapshot.cpu.kept_since() > *query_.after && !std::exchange(has_told_of_gap_, true))
    tell_user(
        "a pushed profile lacks its first samples, since the target has more stacks than rsvp keeps; lower "
        "--rate");
  if (first_after(snapshot.cpu.recent, *query_.after) == first_after(snapshot.cpu.recent, until)) return;
  const std::string& service = queue_.destination().service;
  const PushLabels labels{{"host", snapshot.origin ? snapshot.origin->host : ""},
                          {"service_name", service.empty() ? program_of(snapshot) : service}};
  queue_.add(push_request(snapshot, query_, labels, random_uuid()));
}

}  // namespace rsvp
