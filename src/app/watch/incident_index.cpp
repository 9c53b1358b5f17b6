#include "app/watch/incident_index.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace rsvp {
namespace {

using IndexJson = nlohmann::ordered_json;

// Of those that have no files any more.
constexpr std::size_t kMostBareCauses = 200;
constexpr std::uint64_t kMostLostMs = std::uint64_t{1} << 36U;
constexpr int kIndexFormat = 1;

IndexJson kept_json(const KeptIncident& kept) {
  IndexJson files = IndexJson::array();
  for (const WrittenFile& file : kept.files)
    files.push_back(
        {{"name", file.name}, {"bytes", file.status.size}, {"modified_ns", file.status.modified.count()}});
  return {{"date", kept.date},
          {"sentence", kept.sentence},
          {"severity", kept.severity},
          {"number", kept.number},
          {"files", files}};
}

KeptIncident kept_from(const IndexJson& json) {
  KeptIncident kept{json.at("date"), json.at("sentence"), json.at("severity"), json.at("number")};
  for (const IndexJson& file : json.at("files"))
    kept.files.push_back(
        {file.at("name"), {file.at("bytes"), Duration(file.at("modified_ns").get<std::int64_t>())}});
  return kept;
}

}  // namespace

std::uint64_t KeptIncident::bytes() const {
  std::uint64_t sum = 0;
  for (const WrittenFile& file : files) sum += file.status.size;
  return sum;
}

const KeptIncident* CountedCause::next_to_go() const {
  if (kept.size() < kKeptOfOneCause || key.kind == key_of(Incident::Kind::Requested)) return nullptr;
  return &*std::ranges::min_element(
      kept, {}, [](const KeptIncident& each) { return std::pair(each.severity, each.number); });
}

// One that is hardly worse would tell nothing new.
bool CountedCause::is_worth_keeping(std::uint64_t severity) const {
  const KeptIncident* mildest = next_to_go();
  const std::uint64_t least = std::max(given_up, mildest != nullptr ? mildest->severity : 0);
  return severity >= least + least / 20;
}

// A hang is reported at a set age, which says nothing of how bad it is.
std::uint64_t severity_of(const Incident& incident) {
  if (incident.kind == Incident::Kind::Hang) return 0;
  return incident.bytes > 0 ? incident.bytes : static_cast<std::uint64_t>(incident.length.count());
}

CountedCause& IncidentIndex::count(const CauseKey& key, const std::string& date) {
  const auto is_bare = [](const CountedCause& cause) { return cause.kept.empty(); };
  if (const auto known = std::ranges::find(causes, key, &CountedCause::key); known != causes.end()) {
    std::rotate(known, known + 1, causes.end());
  } else {
    if (static_cast<std::size_t>(std::ranges::count_if(causes, is_bare)) >= kMostBareCauses)
      causes.erase(std::ranges::find_if(causes, is_bare));
    causes.push_back({.key = key, .first = date});
  }
  ++causes.back().count;
  causes.back().last = date;
  return causes.back();
}

std::uint64_t IncidentIndex::bytes() const {
  std::uint64_t sum = 0;
  for (const CountedCause& cause : causes) {
    for (const KeptIncident& kept : cause.kept) sum += kept.bytes();
  }
  return sum;
}

std::uint64_t IncidentIndex::next_number() const {
  std::uint64_t highest = 0;
  for (const CountedCause& cause : causes) {
    for (const KeptIncident& kept : cause.kept) highest = std::max(highest, kept.number);
  }
  return highest + 1;
}

const KeptIncident* IncidentIndex::least_valuable() const {
  const KeptIncident* least = nullptr;
  std::tuple<bool, bool, std::uint64_t> least_value;
  for (const CountedCause& cause : causes) {
    const bool is_fatal =
        cause.key.kind == key_of(Incident::Kind::Crash) || cause.key.kind == key_of(Incident::Kind::Deadlock);
    const auto worst = std::ranges::max_element(
        cause.kept, {}, [](const KeptIncident& each) { return std::pair(each.severity, each.number); });
    for (const KeptIncident& kept : cause.kept) {
      const bool is_worst = &kept == &*worst || cause.key.kind == key_of(Incident::Kind::Requested);
      const std::tuple value(is_worst, is_fatal, kept.number);
      if (least != nullptr && value >= least_value) continue;
      least = &kept;
      least_value = value;
    }
  }
  return least;
}

void IncidentIndex::note_given_up(const KeptIncident& kept) {
  for (CountedCause& cause : causes) {
    if (std::ranges::count(cause.kept, kept.number, &KeptIncident::number) > 0)
      cause.given_up = std::max(cause.given_up, kept.severity);
  }
}

void IncidentIndex::forget(std::uint64_t number) {
  for (CountedCause& cause : causes)
    std::erase_if(cause.kept, [&](const KeptIncident& kept) { return kept.number == number; });
}

std::string IncidentIndex::to_json() const {
  IndexJson list = IndexJson::array();
  for (const CountedCause& cause : causes) {
    IndexJson kept = IndexJson::array();
    for (const KeptIncident& each : cause.kept) kept.push_back(kept_json(each));
    list.push_back({{"kind", cause.key.kind},
                    {"cause", cause.key.cause},
                    {"program", cause.key.program},
                    {"build_id", cause.key.build_id},
                    {"count", cause.count},
                    {"lost_ms", std::chrono::round<std::chrono::milliseconds>(cause.lost).count()},
                    {"first", cause.first},
                    {"last", cause.last},
                    {"kept", std::move(kept)}});
  }
  return IndexJson{{"format", kIndexFormat}, {"causes", std::move(list)}}.dump(1) + '\n';
}

std::optional<IncidentIndex> IncidentIndex::from_json(const std::string& text) try {
  const IndexJson whole = IndexJson::parse(text);
  if (whole.at("format") != kIndexFormat) return std::nullopt;
  IncidentIndex index;
  for (const IndexJson& json : whole.at("causes")) {
    CountedCause cause{{json.at("kind"), json.at("program"), json.at("build_id"), json.at("cause")},
                       json.at("count"),
                       json.at("first"),
                       json.at("last")};
    for (const IndexJson& kept : json.at("kept")) cause.kept.push_back(kept_from(kept));
    cause.lost = std::chrono::milliseconds(std::min(json.at("lost_ms").get<std::uint64_t>(), kMostLostMs));
    index.causes.push_back(std::move(cause));
  }
  return index;
} catch (const IndexJson::exception&) {
  return std::nullopt;
}

}  // namespace rsvp
