#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "analysis/wording/process_wording.h"
#include "analysis/wording/wording.h"
#include "app/cli/messages.h"
#include "app/push/push_feed.h"
#include "app/runs/runs.h"
#include "app/watch/incident_watch.h"
#include "app/watch/watched_targets.h"
#include "model/warn.h"
#include "platform/clock.h"
#include "platform/signals.h"
#include "platform/system.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTimeBetweenLooks = 1s;
constexpr Duration kSignalPoll = 250ms;
// An incident that waited longer for its names would have left the recording.
constexpr Duration kLongestWaitForNames = 5s;

// Binaries and names are kept for as long as an attachment lasts. So for a target that keeps making new code,
// as a build machine or a JIT compiler does, rsvp starts afresh.
bool has_gathered_too_many_names(const Snapshot& snapshot) {
  constexpr std::size_t kMostModules = 200;
  constexpr std::size_t kMostLocations = 40'000;
  return snapshot.now - snapshot.start > 1min &&
         (snapshot.modules.size() > kMostModules || snapshot.locations.size() > kMostLocations);
}

class WatchRun {
 public:
  explicit WatchRun(const Options& options)
      : options_(options), end_(options.duration ? monotonic_now() + *options.duration : Timestamp::max()) {
    if (!options.watch.folder.empty()) writer_.emplace(options);
    if (options.push) pushes_.emplace(*options.push);
    targets_.emplace(options);
    limits_.tracing.late_over = options.watch.slower_than;
    if (pushes_) limits_ = with_room_for_pushes(limits_);
  }

  bool run() {
    std::optional<ChosenTarget> launched;
    if (!options_.command.empty()) watch(launched.emplace(options_), options_, false);
    for (bool has_waited = false; !is_over() && targets_->is_any_left();) {
      if (const std::optional<Options> present = targets_->present()) {
        watch_if_still_there(*present, std::exchange(has_waited, false));
        return_free_memory();
        continue;
      }
      has_waited = true;
      if (take_user_signal()) tell_user("SIGUSR1 came while there was nothing to record");
      std::this_thread::sleep_for(50ms);
    }
    if (launched) launched->tell_if_left_running();
    if (pushes_ && !pushes_->finish()) has_failed_ = true;
    return (!writer_ || writer_->finish()) && !has_failed_;
  }

 private:
  bool is_over() const { return interrupt_requested() || monotonic_now() >= end_; }

  // A program that fails as it starts can be gone at any step of the way.
  void watch_if_still_there(const Options& present, bool has_just_started) {
    std::optional<ChosenTarget> target;
    try {
      watch(target.emplace(present), present, has_just_started || has_seen_exit_);
    } catch (const ProcessGone&) {
      return;
    } catch (const Error&) {
      if (target ? !target->process.has_exited() : present.cgroup.empty()) throw;
    }
  }

  void watch(ChosenTarget& target, Options options, bool has_just_started) {
    options.duration.reset();
    const std::string name = target.launched
                                 ? std::string(file_name_of(target.launched->path()))
                                 : target.process.status().value_or(ProcessStatus{.name = "a process"}).name;
    std::optional<IncidentWatch> incidents;
    if (writer_)
      incidents.emplace(options, *writer_,
                        IncidentFinder(options.watch.slower_than, has_just_started, deadlocked_));
    Attachment attachment(target, options, limits_, [&](const Events& events) {
      if (incidents) incidents->record(events);
    });
    std::optional<PushFeed> feed;
    if (pushes_) feed.emplace(*pushes_, options.query);
    if (std::exchange(watched_, target.pids) != target.pids)
      tell_user(fmt::format("watching {} (PID {})", printable(name), target.process.pid().value));

    bool is_renewed = false;
    for (Timestamp looked_at = monotonic_now();
         !is_renewed &&
         !attachment.capture().wait_for_end(std::clamp(end_ - monotonic_now(), {}, kSignalPoll)) &&
         !is_over();) {
      if (take_user_signal() && incidents) incidents->finder().request(monotonic_now());
      const bool awaits_names = attachment.capture().naming() != Namer::State::Idle;
      if (monotonic_now() - looked_at < (awaits_names ? kLongestWaitForNames : kTimeBetweenLooks)) continue;
      looked_at = monotonic_now();
      const Snapshot snapshot = attachment.history().snapshot();
      tell_of_warnings(snapshot);
      if (incidents) incidents->look(snapshot, attachment.source_reader(), false);
      if (feed) feed->push_if_due(snapshot);
      is_renewed = targets_->has_newcomer(snapshot) || has_gathered_too_many_names(snapshot);
    }

    attachment.capture().stop();
    for (const Timestamp limit = monotonic_now() + kLongestWaitForNames;
         attachment.capture().naming() != Namer::State::Idle && monotonic_now() < limit;)
      std::this_thread::sleep_for(5ms);
    const bool has_capture_failed = attachment.capture().failure().has_value();
    const Snapshot last = attachment.finish();
    tell_of_warnings(last);
    if (take_user_signal() && incidents) incidents->finder().request(monotonic_now());
    if (incidents) {
      incidents->look(last, attachment.source_reader(), true);
      deadlocked_ = incidents->finder().deadlocked();
    }
    if (feed) feed->push_rest(last);
    if (is_renewed) targets_->keep_survivors(last);
    has_seen_exit_ = last.root().exit.has_value();
    if (last.root().exit)
      tell_user(fmt::format("{} {}", process_title(last.root()), exit_text(*last.root().exit)));
    if (!has_capture_failed) return;
    has_failed_ = true;
    end_ = monotonic_now();
  }

  // Nobody else will show them. Those of code and names are on each incident's page.
  void tell_of_warnings(const Snapshot& snapshot) {
    for (const Warning& each : snapshot.warnings) {
      const bool can_hide_incidents =
          each.topic == Topic::Sampling || each.topic == Topic::Frames || each.topic == Topic::Transactions;
      if (can_hide_incidents && told_codes_.insert(each.code).second) tell_user(text_of(each));
    }
  }

  const Options& options_;
  Timestamp end_;
  HistoryLimits limits_ = kWatchLimits;
  std::optional<IncidentWriter> writer_;
  std::optional<PushQueue> pushes_;
  std::set<std::string> told_codes_;
  std::optional<WatchedTargets> targets_;
  std::vector<Pid> watched_;
  std::set<Tid> deadlocked_;
  bool has_seen_exit_ = false;
  bool has_failed_ = false;
};

}  // namespace

bool run_unattended(const Options& options) {
  return_large_blocks_when_freed();
  take_over_user_signal();
  return WatchRun(options).run();
}

}  // namespace rsvp
