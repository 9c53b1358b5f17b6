#pragma once

#include <memory>

#include "analysis/profile/profile.h"
#include "analysis/summary/run_figures.h"

namespace rsvp {

// The part of a run that a profile covers, and what the program did in it.
struct ProfiledWork {
  std::optional<TimeRange> range;  // none for the whole run
  Timestamp as_of;
  bool is_whole_life = false;
  std::shared_ptr<const RunFigures> figures;
  Duration runnable{};          // the time for which its threads lacked a CPU
  bool is_of_episodes = false;  // its figures are then only the number of their frames or calls

  // `earlier` is of the same run, or null. Its figures are reused if they still hold.
  static ProfiledWork of(const Snapshot& snapshot, const Query& query, const Profile& profile,
                         const ProfiledWork* earlier);
};

// What two profiles are divided by, so that the same work takes the same time in both.
struct WorkUnit {
  enum class Kind : std::uint8_t { Frame, Call, Request, Run, Second };

  Kind kind = Kind::Second;
  double before = 1;  // how many each side has
  double now = 1;
  // For seconds: most functions took this many times as long, which is taken for that much more work.
  std::optional<double> inferred_speed;
  // From the first frame, call or request to the last.
  std::optional<TimeRange> span_before;
  std::optional<TimeRange> span_now;
};

WorkUnit shared_unit(const ProfiledWork& before, const ProfiledWork& now);

// "frame".
std::string_view name_of(WorkUnit::Kind kind);
// " per frame".
std::string per_text(const WorkUnit& unit);

// The calls of each name that both sides have, the most time first. A port may differ, so where none is
// shared, the busiest of each side are paired.
std::vector<std::pair<const CallLengths*, const CallLengths*>> paired_calls(const RunFigures& before,
                                                                            const RunFigures& now);

}  // namespace rsvp
