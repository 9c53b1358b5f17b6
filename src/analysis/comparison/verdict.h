#pragma once

#include <string>
#include <vector>

#include "analysis/comparison/change.h"
#include "analysis/comparison/work_unit.h"

namespace rsvp {

struct FigureChange {
  enum class Figure : std::uint8_t {
    Fps,
    FrameMedian,
    FrameP99,
    Drops,
    CallMedian,
    CallP99,
    Length,
    Cpu,
    Memory
  };

  Figure figure = Figure::Fps;
  Change change;
  std::string calls;  // their name, for a figure of calls
  TransactionSource source = TransactionSource::Markers;

  bool is_better() const { return (change.difference() > 0) == (figure == Figure::Fps); }
};

// A side that did not have it has a count of 0.
struct CauseChange {
  LostTime before;
  LostTime now;

  // It is on one side only, and the other was long enough to have shown it.
  bool is_on_one_side = false;

  const LostTime& either() const { return now.count > 0 ? now : before; }
  // It also cost more than a moment's chance does.
  bool has_come_or_gone() const;
};

// Whether the program as a whole got better or worse.
struct Verdict {
  enum class Kind : std::uint8_t { Same, Better, Worse, Mixed };

  Kind kind = Kind::Same;
  std::vector<FigureChange> figures;  // those that both sides have
  std::vector<CauseChange> causes;    // the greatest change first
  std::string failure_before;         // both are empty if they are the same
  std::string failure_now;
  bool blames_machine = false;  // some figures count as noise, since a lack of CPU explains them
};

struct JudgedSide {
  const ProfiledWork& work;
  std::optional<double> cpu_ms;  // for each unit
};

Verdict verdict_on(const JudgedSide& side_before, const JudgedSide& side_now, const WorkUnit& unit);

}  // namespace rsvp
