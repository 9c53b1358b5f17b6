#include "app/watch/incident_folder.h"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>

#include "analysis/wording/wording.h"
#include "base/error.h"
#include "base/text.h"

namespace rsvp {
namespace {

enum DraftSlot { IndexSlot, RecordingSlot, PageSlot };

constexpr std::size_t kMostIndexBytes = 64U << 20U;
// For the entry of the incident that is being added.
constexpr std::uint64_t kIndexGrowthBytes = 8U << 10U;

// A name from the target must not be able to do anything in a shell, or in a path.
std::string file_name_part(std::string_view text) {
  constexpr std::size_t kMostBytes = 40;
  std::string part;
  for (const char each : text) {
    const bool is_plain = static_cast<unsigned char>(each) < 0x80 && (std::isalnum(each) != 0 || each == '-');
    if (is_plain || (!part.empty() && part.back() != '_')) part += is_plain ? each : '_';
  }
  part.resize(std::min(part.size(), kMostBytes));
  return part.ends_with('_') ? part.substr(0, part.size() - 1) : part;
}

}  // namespace

IncidentFolder::IncidentFolder(const std::string& path, std::uint64_t limit_bytes)
    : folder_(path), limit_bytes_(limit_bytes) {
  if (folder_.has(kIndexName)) {
    const auto file = folder_.open(kIndexName);
    auto index = file ? IncidentIndex::from_json(file->read(0, kMostIndexBytes)) : std::nullopt;
    if (!index) {
      throw Error(
          fmt::format("{} is not an index that this rsvp can read: move it away, or choose another folder",
                      printable(folder_.path_of(kIndexName))));
    }
    index_ = std::move(*index);
  }
  // A folder that takes no file is better known now than at the first incident.
  const OutputFolder::Draft trial(folder_, IndexSlot, kIndexName, {});
}

bool IncidentFolder::is_own(const WrittenFile& file) const {
  const auto found = folder_.open(file.name);
  return found && found->status() == file.status;
}

// What the user has deleted, moved or changed makes room for new incidents.
void IncidentFolder::forget_missing_files(CountedCause& cause) const {
  for (KeptIncident& kept : cause.kept)
    std::erase_if(kept.files, [&](const WrittenFile& file) { return !is_own(file); });
  std::erase_if(cause.kept, [](const KeptIncident& kept) { return kept.files.empty(); });
}

void IncidentFolder::remove(std::uint64_t number) {
  for (const CountedCause& cause : index_.causes) {
    for (const KeptIncident& kept : cause.kept) {
      for (const WrittenFile& file : kept.files) {
        if (kept.number == number && is_own(file)) folder_.remove(file.name);
      }
    }
  }
  index_.forget(number);
  has_unsaved_changes_ = true;
}

std::string IncidentFolder::unused_stem(const CauseKey& key, Date date) const {
  const std::string stem = fmt::format("{:%Y%m%d-%H%M%S}-{}-{}-{}", local_time_of(date),
                                       file_name_part(key.program), key.kind, file_name_part(key.cause));
  for (int number = 1;; ++number) {
    const std::string numbered = number == 1 ? stem : fmt::format("{}-{}", stem, number);
    if (!folder_.has(numbered + ".rsvp") && !folder_.has(numbered + ".html")) return numbered;
  }
}

// The index names the files before they appear, so a run that is killed leaves none that a later one does not
// know.
std::string IncidentFolder::write(const Incident& incident, Date date, const IncidentFiles& files) {
  const std::uint64_t needed =
      files.recording.size() + files.page.size() + 2 * (index_.to_json().size() + kIndexGrowthBytes);
  if (needed > limit_bytes_) {
    throw Error(
        fmt::format("an incident takes {}, which is more than the folder's limit: raise --folder-limit",
                    bytes_text(static_cast<double>(needed))));
  }
  for (CountedCause& each : index_.causes) forget_missing_files(each);
  CountedCause& cause = index_.causes.back();
  if (index_.bytes() + needed > limit_bytes_ && cause.next_to_go() != nullptr)
    remove(cause.next_to_go()->number);
  while (index_.bytes() + needed > limit_bytes_) {
    const KeptIncident& least = *index_.least_valuable();
    index_.note_given_up(least);
    remove(least.number);
  }

  const std::string stem = unused_stem(cause.key, date);
  OutputFolder::Draft recording(folder_, RecordingSlot, stem + ".rsvp", files.recording);
  OutputFolder::Draft page(folder_, PageSlot, stem + ".html", files.page);
  const std::uint64_t replaced = cause.next_to_go() != nullptr ? cause.next_to_go()->number : 0;
  cause.kept.push_back({iso_date_text(date),
                        incident.sentence,
                        severity_of(incident),
                        index_.next_number(),
                        {{stem + ".rsvp", recording.status()}, {stem + ".html", page.status()}}});
  try {
    save_counts();
    recording.publish();
    page.publish();
  } catch (const Error&) {
    remove(cause.kept.back().number);
    throw;
  }
  if (replaced != 0) remove(replaced);
  return folder_.path_of(stem + ".html");
}

IncidentFolder::Outcome IncidentFolder::add(const CauseKey& key, const Incident& incident, Date date,
                                            const std::function<IncidentFiles()>& make_files) {
  CountedCause& cause = index_.count(key, iso_date_text(date));
  has_unsaved_changes_ = true;
  cause.lost += incident.lost;
  Outcome outcome{cause.count};
  try {
    folder_.reopen_if_gone();
    forget_missing_files(cause);
    if (cause.is_worth_keeping(severity_of(incident))) outcome.page = write(incident, date, make_files());
  } catch (const Error& error) {
    outcome.failure = error.what();
  }
  return outcome;
}

void IncidentFolder::save_counts() {
  if (!has_unsaved_changes_) return;
  folder_.reopen_if_gone();
  OutputFolder::Draft(folder_, IndexSlot, kIndexName, index_.to_json()).publish();
  has_unsaved_changes_ = false;
}

}  // namespace rsvp
