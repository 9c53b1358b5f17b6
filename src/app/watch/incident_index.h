#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/incident.h"
#include "platform/files/files.h"

namespace rsvp {

// A file that rsvp wrote. One whose status has changed since is the user's.
struct WrittenFile {
  std::string name;
  FileStatus status;
};

struct KeptIncident {
  std::string date;
  std::string sentence;
  std::uint64_t severity = 0;  // nanoseconds or bytes; 0 where no incident is worse than another
  std::uint64_t number = 0;    // they count up, in the order of writing
  std::vector<WrittenFile> files;

  std::uint64_t bytes() const;
};

// What makes two incidents repeats. A new build starts afresh, or the worst of an old one would hide all of
// its own.
struct CauseKey {
  std::string kind;
  std::string program;
  std::string build_id;
  std::string cause;

  bool operator==(const CauseKey&) const = default;
};

struct CountedCause {
  CauseKey key;
  std::uint64_t count = 0;
  std::string first;  // dates
  std::string last;
  std::vector<KeptIncident> kept;
  Duration lost{};  // by all that were counted
  // The worst that had to make room in this run. A repeat that is no worse would only push out the next.
  std::uint64_t given_up = 0;

  // The mildest, and of equals the oldest. Null while there is room for another.
  const KeptIncident* next_to_go() const;
  bool is_worth_keeping(std::uint64_t severity) const;
};

inline constexpr std::size_t kKeptOfOneCause = 3;

std::uint64_t severity_of(const Incident& incident);

// The causes that a watch folder has seen, and the incidents that it keeps of each. It touches no file.
struct IncidentIndex {
  std::vector<CountedCause> causes;  // the one that was seen last comes last

  // The result is good until the next call.
  CountedCause& count(const CauseKey& key, const std::string& date);
  std::uint64_t bytes() const;
  std::uint64_t next_number() const;
  // The one to give up for space: a milder repeat if there is any, a crash or a deadlock only if there is
  // nothing else, and otherwise the oldest. Null if none is kept.
  const KeptIncident* least_valuable() const;
  void note_given_up(const KeptIncident& kept);
  void forget(std::uint64_t number);

  std::string to_json() const;
  // Nothing if this is not what to_json() gives.
  static std::optional<IncidentIndex> from_json(const std::string& text);
};

}  // namespace rsvp
