#include "app/watch/incident_writer.h"

#include <fmt/core.h>

#include "analysis/history/history.h"
#include "analysis/wording/wording.h"
#include "app/cli/messages.h"
#include "formats/recording/reader.h"
#include "formats/recording/recent_recording.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostWaitingIncidents = 5000;
constexpr std::size_t kMostWaitingExcerptBytes = 16U << 20U;
constexpr Duration kTimeBetweenSaves = std::chrono::seconds(30);

}  // namespace

// The thread starts late, since a program is launched by a fork, which is only safe before any thread.
void IncidentWriter::add(PendingIncident pending) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() >= kMostWaitingIncidents) {
    ++uncounted_;
    return;
  }
  std::size_t bytes = 0;
  const std::string* latest = nullptr;
  for (const PendingIncident& each : waiting_) {
    if (each.excerpt && std::exchange(latest, each.excerpt.get()) != latest) bytes += latest->size();
  }
  if (bytes > kMostWaitingExcerptBytes && pending.excerpt.get() != latest) pending.excerpt = nullptr;
  waiting_.push_back(std::move(pending));
  if (!thread_.joinable()) thread_ = std::thread([this] { write_until_done(); });
  changed_.notify_one();
}

// The page is made from the recording, so that the two show the same.
IncidentFiles IncidentWriter::files_of(const PendingIncident& pending) const {
  if (!pending.excerpt) throw Error("incidents come faster than they can be written");
  IncidentFiles files{RecentRecording::with_end(
      *pending.excerpt, {pending.origin, {pending.origin.time, IncidentFound{pending.incident}}})};
  RecordingReader reader("the incident's recording");
  reader.feed(files.recording);
  Events events = reader.next();
  History history(kWholeRunLimits, reader.rules());
  for (; !events.empty(); events = reader.next()) history.add(events);
  history.add(reader.finish());
  files.page = html_report(
      {history.snapshot(), options_.query, pending.read_source, nullptr, options_.command_lines()});
  return files;
}

void IncidentWriter::write_until_done() {
  name_own_thread("rsvp-incidents");
  lower_own_thread_priority();
  auto save_at = std::chrono::steady_clock::now() + kTimeBetweenSaves;
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, save_at, [this] { return is_ending_ || !waiting_.empty(); });
    if (waiting_.empty() && is_ending_) return;
    std::optional<PendingIncident> next;
    if (!waiting_.empty()) {
      next = std::move(waiting_.front());
      waiting_.pop_front();
    }
    lock.unlock();
    bool has_made_files = false;
    if (next) {
      log_.add(next->key, next->incident, next->date, [&] {
        has_made_files = true;
        return files_of(*next);
      });
    }
    if (has_made_files) return_free_memory();
    if (std::chrono::steady_clock::now() < save_at) continue;
    log_.save_counts();
    save_at = std::chrono::steady_clock::now() + kTimeBetweenSaves;
  }
}

void IncidentWriter::stop() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
    changed_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

bool IncidentWriter::finish() {
  stop();
  if (uncounted_ > 0)
    tell_user(fmt::format("{} came too fast to be counted", counted(uncounted_, "incident")));
  return log_.finish() && uncounted_ == 0;
}

}  // namespace rsvp
