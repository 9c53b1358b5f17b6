#include "app/watch/incident_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/wording/wording.h"
#include "app/cli/messages.h"
#include "base/text.h"
#include "platform/clock.h"

namespace rsvp {
namespace {

constexpr Duration kTimeBetweenRepeatLines = std::chrono::minutes(1);
constexpr std::size_t kMostCausesSeen = 1000;
constexpr std::size_t kMostCausesListed = 10;

}  // namespace

IncidentLog::IncidentLog(const WatchOptions& options) : folder_(options.folder, options.limit_bytes) {}

void IncidentLog::add(const CauseKey& key, const Incident& incident, Date date,
                      const std::function<IncidentFiles()>& make_files) {
  const IncidentFolder::Outcome outcome = folder_.add(key, incident, date, make_files);
  if (!outcome.failure.empty()) note_failure(outcome.failure);
  if (!outcome.page.empty()) {
    is_failing_ = false;
    save_counts();
  }

  const std::string name = fmt::format("{}: {}", key.kind, key.cause);
  if (seen_.size() >= kMostCausesSeen && !seen_.contains(name))
    seen_.erase(std::ranges::min_element(seen_, {}, [](const auto& each) { return each.second.told_at; }));
  Seen& seen = seen_[name];
  const Timestamp now = monotonic_now();
  if (++seen.count > 1 && outcome.page.empty() && now - seen.told_at < kTimeBetweenRepeatLines) return;
  seen.told_at = now;
  const std::string where = !outcome.page.empty()      ? printable(outcome.page)
                            : !outcome.failure.empty() ? "(could not be written)"
                                                       : "(only counted)";
  const std::string repeats =
      outcome.count > 1 ? fmt::format(" Seen {} times.", count_text(outcome.count)) : "";
  print(fmt::format("{} {}: {}.{} {}\n", date_text(date), key.kind, incident.sentence, repeats, where));
}

// The folder is still worth filling when nobody reads the lines.
void IncidentLog::print(std::string_view line) {
  try {
    for (std::size_t taken = 1; taken > 0 && !line.empty(); line.remove_prefix(taken))
      taken = lines_.append(line, std::chrono::milliseconds(unprinted_ == 0 ? 1000 : 0));
    if (!line.empty()) ++unprinted_;
  } catch (const Error&) {
    ++unprinted_;
  }
}

// A full disk would otherwise fill the log too.
void IncidentLog::note_failure(const std::string& failure) {
  if (!std::exchange(is_failing_, true)) tell_user(failure);
  has_failed_ = true;
}

void IncidentLog::save_counts() {
  try {
    folder_.save_counts();
  } catch (const Error& error) {
    note_failure(error.what());
  }
}

bool IncidentLog::finish() {
  save_counts();
  std::vector<std::pair<std::string, Seen>> causes(seen_.begin(), seen_.end());
  std::ranges::stable_sort(causes, std::greater{}, [](const auto& each) { return each.second.count; });
  std::string text = causes.empty() ? "there was no incident" : "the incidents of this run were:";
  for (std::size_t i = 0; i < std::min(causes.size(), kMostCausesListed); ++i)
    text += fmt::format("\n  {:>7}  {}", count_text(causes[i].second.count), causes[i].first);
  if (causes.size() > kMostCausesListed)
    text += fmt::format("\n  and those of {}", counted(causes.size() - kMostCausesListed, "more cause"));
  tell_user(text);
  if (unprinted_ > 0) tell_user(fmt::format("standard output did not take {}", counted(unprinted_, "line")));
  return !has_failed_;
}

}  // namespace rsvp
