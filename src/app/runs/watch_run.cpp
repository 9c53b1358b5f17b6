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

class WatchRun {
 public:
  explicit WatchRun(const Options& options)
      : options_(options), end_(options.duration ? monotonic_now() + *options.duration : Timestamp::max()) {
    if (!options.watch.folder.empty()) log_.emplace(options.watch);
    if (options.push) pushes_.emplace(*options.push);
  }

  bool run() {
    if (options_.command.empty()) {
      watch_by_name();
    } else {
      ChosenTarget target(options_);
      watch(target, options_, nullptr);
      target.tell_if_left_running();
    }
    if (pushes_ && !pushes_->finish()) has_failed_ = true;
    return (!log_ || log_->finish()) && !has_failed_;
  }

 private:
  bool is_over() const { return interrupt_requested() || monotonic_now() >= end_; }

  void watch_by_name() {
    WatchedTargets targets(options_);
    while (!is_over()) {
      if (const std::optional<Options> present = targets.present()) {
        watch_if_still_there(*present, targets);
        if (!targets.can_return()) return;
      } else {
        if (!targets.can_return()) return;
        if (take_user_signal()) tell_user("SIGUSR1 came while there was nothing to record");
        if (log_) log_->save_counts_if_due();
        std::this_thread::sleep_for(100ms);
      }
    }
  }

  // A program that fails as it starts can be gone at any step of the way.
  void watch_if_still_there(const Options& present, WatchedTargets& targets) {
    std::optional<ChosenTarget> target;
    try {
      watch(target.emplace(present), present, &targets);
    } catch (const ProcessGone&) {
      if (!targets.can_return()) throw;
    } catch (const Error&) {
      const bool has_gone = target ? target->process.has_exited() : !present.cgroup.empty() && has_watched_;
      if (!has_gone || !targets.can_return()) throw;
    }
  }

  void watch(ChosenTarget& target, Options options, WatchedTargets* targets) {
    options.duration.reset();
    std::optional<IncidentWatch> incidents;
    if (log_) incidents.emplace(options, *log_);
    Attachment attachment(target, options, pushes_ ? with_room_for_pushes(kWatchLimits) : kWatchLimits,
                          [&](const Events& events) {
                            if (incidents) incidents->record(events);
                          });
    std::optional<PushFeed> feed;
    if (pushes_) feed.emplace(*pushes_, options.query);
    has_watched_ = true;
    const std::string name = target.launched ? std::string(file_name_of(target.launched->path()))
                                             : target.process.status().value_or(ProcessStatus{}).name;
    tell_user(fmt::format("watching {} (PID {})", printable(name), target.process.pid().value));

    Timestamp looked_at = monotonic_now();
    while (!attachment.capture().wait_for_end(std::clamp(end_ - monotonic_now(), {}, kSignalPoll)) &&
           !is_over()) {
      if (take_user_signal() && incidents) incidents->request();
      const bool awaits_names = attachment.capture().naming() != Namer::State::Idle;
      if (monotonic_now() - looked_at < (awaits_names ? kLongestWaitForNames : kTimeBetweenLooks)) continue;
      looked_at = monotonic_now();
      const Snapshot snapshot = attachment.history().snapshot();
      tell_of_warnings(snapshot);
      if (incidents) incidents->look(snapshot, attachment.source_reader(), false);
      if (log_) log_->save_counts_if_due();
      if (feed) feed->push_if_due(snapshot);
      if (targets != nullptr && targets->has_newcomer(snapshot)) break;
    }

    attachment.capture().stop();
    for (const Timestamp limit = monotonic_now() + kLongestWaitForNames;
         attachment.capture().naming() != Namer::State::Idle && monotonic_now() < limit;)
      std::this_thread::sleep_for(5ms);
    has_failed_ = has_failed_ || attachment.capture().failure().has_value();
    const Snapshot last = attachment.finish();
    tell_of_warnings(last);
    if (take_user_signal() && incidents) incidents->request();
    if (incidents) incidents->look(last, attachment.source_reader(), true);
    if (feed) feed->push_rest(last);
    if (last.exit) tell_user(fmt::format("{} {}", process_title(last.root()), exit_text(*last.exit)));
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
  std::optional<IncidentLog> log_;
  std::optional<PushQueue> pushes_;
  std::set<std::string> told_codes_;
  bool has_watched_ = false;
  bool has_failed_ = false;
};

}  // namespace

bool run_unattended(const Options& options) {
  return_large_blocks_when_freed();
  take_over_user_signal();
  return WatchRun(options).run();
}

}  // namespace rsvp
