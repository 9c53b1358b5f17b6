#include "analysis/profile/code_costs.h"

#include <algorithm>
#include <map>

namespace rsvp {
namespace {

template <class Key>
Key key_of_most_time(const std::map<Key, Tally>& tallies) {
  const auto most =
      std::ranges::max_element(tallies, {}, [](const auto& entry) { return entry.second.weight; });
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

// Finds the innermost call of one function in each stack. Results are cached, so each row is visited once.
class SiteFinder {
 public:
  SiteFinder(const Snapshot& snapshot, const Profile& profile, FunctionId function)
      : snapshot_(snapshot), profile_(profile), function_(function), site_of_(snapshot.stacks.size()) {}

  void add(const StackTally& counted) {
    StackId row = counted.stack;
    for (; row && !site_of_[row.value]; row = snapshot_[row].parent) unseen_.push_back(row);
    Id<SiteTally> site = row ? site_of_[row.value] : kNowhere;
    for (; !unseen_.empty(); unseen_.pop_back()) {
      site = step(site, snapshot_[unseen_.back()].location);
      site_of_[unseen_.back().value] = site;
    }
    sites_[site.value].tally += counted.tally;
  }

  std::vector<SiteTally> finish() && {
    std::erase_if(sites_, [](const SiteTally& site) { return !site.location || site.tally == Tally{}; });
    return std::move(sites_);
  }

 private:
  static constexpr Id<SiteTally> kNowhere{0};

  static auto key_of(const SiteTally& site) {
    return std::tuple(site.location, site.level, site.callee, site.real_callee);
  }

  Id<SiteTally> step(Id<SiteTally> from, LocationId location) {
    const std::vector<SourceFrame>& frames = snapshot_[location].frames;
    SiteTally site = sites_[from.value];
    if (site.location && !site.real_callee) site.real_callee = frames.front().function;
    for (std::uint32_t level = 0; level < frames.size(); ++level) {
      const FunctionId function = frames[level].function;
      if (function == function_) {
        site = {.location = location, .level = level};
      } else if (site.location && !site.callee && !profile_.merges.has(function)) {
        site.callee = function;
      }
    }
    if (key_of(site) == key_of(sites_[from.value])) return from;
    site.tally = {};
    const auto [known, is_new] = known_.try_emplace(key_of(site), Id<SiteTally>::at(sites_.size()));
    if (is_new) sites_.push_back(site);
    return known->second;
  }

  const Snapshot& snapshot_;
  const Profile& profile_;
  FunctionId function_;
  std::vector<SiteTally> sites_ = std::vector<SiteTally>(1);
  std::map<std::tuple<LocationId, std::uint32_t, FunctionId, FunctionId>, Id<SiteTally>> known_;
  std::vector<Id<SiteTally>> site_of_;  // by StackId
  std::vector<StackId> unseen_;
};

}  // namespace

std::vector<SiteTally> sites_of(const Snapshot& snapshot, const Profile& profile, FunctionId function) {
  SiteFinder finder(snapshot, profile, function);
  for (const StackTally& counted : profile.stacks) finder.add(counted);
  return std::move(finder).finish();
}

std::vector<LineCost> costs_by_line(const Snapshot& snapshot, std::span<const SiteTally> sites) {
  std::map<std::pair<FileId, std::uint32_t>, CostSum> sums;
  for (const SiteTally& site : sites) {
    const SourceFrame& frame = snapshot[site.location].frames[site.level];
    sums[{frame.file, frame.file ? frame.line : 0}].add(site.callee, site.tally);
  }
  std::vector<LineCost> costs;
  costs.reserve(sums.size());
  for (const auto& [place, sum] : sums) costs.push_back({place.first, place.second, sum.result()});
  return costs;
}

std::vector<AddressCost> costs_by_address(const Snapshot& snapshot, std::span<const SiteTally> sites) {
  std::map<std::pair<ModuleAddress, LocationId>, CostSum> sums;
  for (const SiteTally& site : sites)
    sums[{snapshot[site.location].address, site.location}].add(site.real_callee, site.tally);
  std::vector<AddressCost> costs;
  costs.reserve(sums.size());
  for (const auto& [place, sum] : sums) costs.push_back({place.first, place.second, sum.result()});
  return costs;
}

FunctionId hottest_host(const Snapshot& snapshot, std::span<const SiteTally> sites) {
  std::map<FunctionId, Tally> hosts;
  for (const SiteTally& site : sites) hosts[snapshot[site.location].frames.front().function] += site.tally;
  return key_of_most_time(hosts);
}

}  // namespace rsvp
