#include "analysis/code_costs.h"

#include <algorithm>
#include <map>

namespace rsvp {
namespace {

template <class Key>
Key key_of_most_time(const std::map<Key, Tally>& tallies) {
  const auto most =
      std::ranges::max_element(tallies, {}, [](const auto& entry) { return entry.second.time; });
  return most == tallies.end() ? Key{} : most->first;
}

class CostSum {
 public:
  void add(FunctionId callee, const Tally& tally) {
    (callee ? cost_.calls : cost_.own) += tally;
    if (callee) callees_[callee] += tally;
  }
  CodeCost result() const { return {cost_.own, cost_.calls, key_of_most_time(callees_)}; }

 private:
  CodeCost cost_;
  std::map<FunctionId, Tally> callees_;
};

// Follows stacks from their roots to the last sight of one function, passing each row once.
class SightingFinder {
 public:
  SightingFinder(const Snapshot& snapshot, const Profile& profile, FunctionId function)
      : snapshot_(snapshot), profile_(profile), function_(function), sighting_of_(snapshot.stacks.size()) {}

  void add(const StackTally& counted) {
    StackId row = counted.stack;
    for (; row && !sighting_of_[row.value]; row = snapshot_[row].parent) unseen_.push_back(row);
    Id<Sighting> sighting = row ? sighting_of_[row.value] : kNowhere;
    for (; !unseen_.empty(); unseen_.pop_back()) {
      sighting = step(sighting, snapshot_[unseen_.back()].location);
      sighting_of_[unseen_.back().value] = sighting;
    }
    sightings_[sighting.value].tally += counted.tally;
  }

  std::vector<Sighting> finish() && {
    std::erase_if(sightings_,
                  [](const Sighting& sighting) { return !sighting.location || sighting.tally == Tally{}; });
    return std::move(sightings_);
  }

 private:
  static constexpr Id<Sighting> kNowhere{0};

  static auto key_of(const Sighting& sighting) {
    return std::tuple(sighting.location, sighting.level, sighting.callee, sighting.real_callee);
  }

  Id<Sighting> step(Id<Sighting> from, LocationId location) {
    const std::vector<SourceFrame>& frames = snapshot_[location].frames;
    Sighting sighting = sightings_[from.value];
    if (sighting.location && !sighting.real_callee) sighting.real_callee = frames.front().function;
    for (std::uint32_t level = 0; level < frames.size(); ++level) {
      const FunctionId function = frames[level].function;
      if (function == function_) {
        sighting = {.location = location, .level = level};
      } else if (sighting.location && !sighting.callee && !profile_.merged[function.value]) {
        sighting.callee = function;
      }
    }
    if (key_of(sighting) == key_of(sightings_[from.value])) return from;
    sighting.tally = {};
    const auto [known, is_new] = known_.try_emplace(key_of(sighting), Id<Sighting>::at(sightings_.size()));
    if (is_new) sightings_.push_back(sighting);
    return known->second;
  }

  const Snapshot& snapshot_;
  const Profile& profile_;
  FunctionId function_;
  std::vector<Sighting> sightings_ = std::vector<Sighting>(1);
  std::map<std::tuple<LocationId, std::uint32_t, FunctionId, FunctionId>, Id<Sighting>> known_;
  std::vector<Id<Sighting>> sighting_of_;  // by StackId
  std::vector<StackId> unseen_;
};

}  // namespace

std::vector<Sighting> sightings_of(const Snapshot& snapshot, const Profile& profile, FunctionId function) {
  SightingFinder finder(snapshot, profile, function);
  for (const StackTally& counted : profile.stacks) finder.add(counted);
  return std::move(finder).finish();
}

std::vector<LineCost> costs_by_line(const Snapshot& snapshot, std::span<const Sighting> sightings) {
  std::map<std::pair<FileId, std::uint32_t>, CostSum> sums;
  for (const Sighting& sighting : sightings) {
    const SourceFrame& frame = snapshot[sighting.location].frames[sighting.level];
    sums[{frame.file, frame.file ? frame.line : 0}].add(sighting.callee, sighting.tally);
  }
  std::vector<LineCost> costs;
  costs.reserve(sums.size());
  for (const auto& [place, sum] : sums) costs.push_back({place.first, place.second, sum.result()});
  return costs;
}

std::vector<AddressCost> costs_by_address(const Snapshot& snapshot, std::span<const Sighting> sightings) {
  std::map<std::pair<ModuleAddress, LocationId>, CostSum> sums;
  for (const Sighting& sighting : sightings)
    sums[{snapshot[sighting.location].address, sighting.location}].add(sighting.real_callee, sighting.tally);
  std::vector<AddressCost> costs;
  costs.reserve(sums.size());
  for (const auto& [place, sum] : sums) costs.push_back({place.first, place.second, sum.result()});
  return costs;
}

FunctionId hottest_host(const Snapshot& snapshot, std::span<const Sighting> sightings) {
  std::map<FunctionId, Tally> hosts;
  for (const Sighting& sighting : sightings)
    hosts[snapshot[sighting.location].frames.front().function] += sighting.tally;
  return key_of_most_time(hosts);
}

}  // namespace rsvp
