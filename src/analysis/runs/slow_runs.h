#pragma once

#include <string>
#include <vector>

#include "analysis/runs/run_set.h"

namespace rsvp {

// The one figure by which runs count as slow: the first of these that at least half of them have.
struct RunMeasure {
  enum class Kind : std::uint8_t { FrameP99, CallP99, Length, CpuPerSecond };

  Kind kind = Kind::CpuPerSecond;
  std::string calls;  // their name

  // Nothing if the run does not have it.
  std::optional<Duration> of(const RunRow& row) const;
};

enum class Trait : std::uint8_t { Program, Build, Host, CpuCount, Kernel, Processor };
inline constexpr std::array kTraits{Trait::Program,  Trait::Build,  Trait::Host,
                                    Trait::CpuCount, Trait::Kernel, Trait::Processor};

// Empty if the recording does not tell.
std::string value_of(Trait trait, const RunRow& row);

// The runs that have one value of a trait.
struct RunGroup {
  std::string value;
  std::size_t runs = 0;
  Duration median{};
  bool is_slow = false;
};

// How a trait divides the runs.
struct TraitSplit {
  Trait trait = Trait::Build;
  std::vector<RunGroup> groups;  // the slowest first
  bool sets_apart = false;       // the runs of its slow groups are clearly slower than the others
  bool may_be_chance = true;
  std::vector<std::size_t> slow_runs;  // in order
  std::size_t other_runs = 0;
  Duration slow_median{};
  Duration other_median{};
  double score = 0;  // in standard deviations
};

struct SlowRuns {
  RunMeasure measure;
  std::vector<Duration> figures;  // of the runs that have it, the least first
  std::vector<TraitSplit>
      splits;  // of the traits that differ; those that set runs apart come first, the clearest first
};

SlowRuns slow_runs(const std::vector<RunRow>& rows);

}  // namespace rsvp
