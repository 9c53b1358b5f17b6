#include "analysis/paths/likely_waker.h"

#include <algorithm>

#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestInferredWait = 500us;
// A woken thread is seen only once it runs, which is a little after its waker has acted.
constexpr Duration kWakeUpDelay = 1ms;
constexpr Duration kTimeToBlock = 300us;

enum class Evidence : std::uint8_t {
  None,
  Ran,       // around the wake-up
  Finished,  // and then blocked or ended, as a thread does that has handed over its result
};

Evidence evidence_against(const Timeline& timeline, Timestamp woken_at) {
  const Timestamp from = woken_at - kWakeUpDelay;
  const Timestamp to = woken_at + kTimeToBlock;
  if (timeline.ended_at && *timeline.ended_at < from) return Evidence::None;
  Evidence evidence = Evidence::None;
  for (std::size_t i = timeline.index_before(from).value_or(0); i < timeline.entries.size(); ++i) {
    const Timeline::Entry& entry = timeline.entries[i];
    if (entry.time > to) break;
    if (entry.occupation.activity == Activity::Running && entry.time < woken_at) evidence = Evidence::Ran;
    if (entry.occupation.activity == Activity::Waiting && evidence == Evidence::Ran)
      return Evidence::Finished;
  }
  return evidence == Evidence::Ran && timeline.ended_at && *timeline.ended_at <= to ? Evidence::Finished
                                                                                    : evidence;
}

}  // namespace

ThreadId WakerInference::likely_waker(ThreadId thread, const Timeline::Entry& wait, Timestamp end) {
  if (state_.wait_tracing.source == WaitTracing::Source::Polling || state_.wait_tracing.knows_wakers)
    return {};
  if (wait.occupation.kind != WaitKind::Lock || end - wait.time < kShortestInferredWait) return {};
  std::vector<ThreadId> ran;
  std::vector<ThreadId> finished;
  for (const auto& [id, timeline] : active_threads()) {
    const Evidence evidence = id == thread ? Evidence::None : evidence_against(*timeline, end);
    if (evidence != Evidence::None) ran.push_back(id);
    if (evidence == Evidence::Finished) finished.push_back(id);
  }
  if (finished.size() == 1) return finished.front();
  // A timeout needs no waker, and a thread that merely ran then would be blamed for nothing.
  return ran.size() == 1 && waits_without_timeout(state_, wait.occupation.stack) ? ran.front() : ThreadId{};
}

const WakerInference::Suspects& WakerInference::active_threads() {
  if (active_) return *active_;
  active_.emplace();
  const Timestamp from = since_ - kWakeUpDelay;
  for (const auto& [id, timeline] : timelines_.all()) {
    if (timeline.entries.empty() || timeline.ended_at.value_or(from) < from) continue;
    const Timeline::Entry& last = timeline.entries.back();
    if (last.time >= from || last.occupation.activity != Activity::Waiting)
      active_->emplace_back(id, &timeline);
  }
  return *active_;
}

}  // namespace rsvp
