#include "analysis/comparison/comparison.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/comparison/baseline_query.h"
#include "analysis/comparison/function_identity.h"
#include "analysis/comparison/own_units.h"
#include "analysis/history/shown_stacks.h"

namespace rsvp {
namespace {

Profile profile_of(Snapshot snapshot, const Query& query) {
  show_interpreter(snapshot, query.with_interpreter_frames);
  return make_profile(snapshot, query);
}

// Gives each function one row, whichever side has it.
class FunctionRows {
 public:
  FunctionRows(const Snapshot& snapshot, const Snapshot& pinned, std::vector<FunctionChange>& rows)
      : identities_(snapshot, pinned), rows_(rows) {}

  std::size_t row_of(const Snapshot& source, FunctionId function) {
    const auto [place, is_new] = places_.try_emplace(identities_.of(source, function), rows_.size());
    if (is_new)
      rows_.push_back(
          {{}, source[function].name, source[function].full_name, source.module_name_of(function)});
    return place->second;
  }

  std::optional<std::size_t> find(const Snapshot& source, FunctionId function) const {
    const auto place = places_.find(identities_.of(source, function));
    return place != places_.end() ? std::optional(place->second) : std::nullopt;
  }

  // Returns the row of each of the snapshot's functions that the profile has.
  std::vector<std::size_t> add(const Snapshot& source, const Profile& profile,
                               FunctionTally FunctionChange::* side) {
    std::vector<std::size_t> places(source.functions.size());
    for (const FunctionTally& tally : profile.functions) {
      const std::size_t place = places[tally.function.value] = row_of(source, tally.function);
      FunctionChange& row = rows_[place];
      (row.*side).self += tally.self;
      (row.*side).total += tally.total;
      if (side == &FunctionChange::now && !row.function) row.function = tally.function;
    }
    return places;
  }

 private:
  FunctionIdentities identities_;
  std::vector<FunctionChange>& rows_;
  std::unordered_map<FunctionIdentity, std::size_t, IdentityHash> places_;
};

Quantity quantity_of(const Measure& measure) {
  if (measure.is_time()) return Quantity::Milliseconds;
  return measure.is_of_blocks ? Quantity::Bytes : Quantity::Count;
}

// A program that is always busy spends whatever one function saves on all the others. Where nothing counts
// its work, the others count it: most code is untouched, so the usual factor between the sides is the change
// of speed.
std::optional<double> inferred_speed(const std::vector<FunctionChange>& rows, ChangeScale scale) {
  constexpr std::uint64_t kFewestSamples = 30;
  constexpr std::size_t kFewestUntouched = 3;
  std::vector<const FunctionChange*> known;
  std::vector<double> factors;
  for (const FunctionChange& row : rows) {
    if (std::min(row.before.self.samples, row.now.self.samples) < kFewestSamples) continue;
    const Change change = scale.change(row.before.self, row.now.self);
    known.push_back(&row);
    factors.push_back(change.now / change.before);
  }
  if (known.size() < kFewestUntouched) return std::nullopt;
  const auto count_unchanged = [&] {
    return static_cast<std::size_t>(std::ranges::count_if(known, [&](const FunctionChange* row) {
      return scale.change(row->before.self, row->now.self).is_noise;
    }));
  };
  const std::size_t unchanged_per_second = count_unchanged();
  std::ranges::sort(factors);
  const double speed = factors[factors.size() / 2];
  // If all of the program has grown alike, it is rather its load that has changed, or the machine.
  const bool is_always_busy = scale.change(scale.before.total, scale.now.total).is_noise;
  scale.now.units *= speed;
  const std::size_t unchanged = count_unchanged();
  const bool explains_more =
      unchanged >= kFewestUntouched && unchanged > unchanged_per_second && 2 * unchanged > known.size();
  return is_always_busy && explains_more ? std::optional(speed) : std::nullopt;
}

void excuse(const OwnUnit& own, const Snapshot& pinned, const Snapshot& snapshot, FunctionRows& rows,
            Comparison& comparison) {
  std::vector<std::int64_t> in_part(comparison.functions.size());
  const auto add_part = [&](const Snapshot& source, const std::optional<Query>& query) {
    for (const FunctionTally& tally :
         query ? profile_of(source, *query).functions : std::vector<FunctionTally>()) {
      if (const auto row = rows.find(source, tally.function)) in_part[*row] += tally.total.weight;
    }
  };
  add_part(pinned, own.query_before);
  add_part(snapshot, own.query_now);
  ChangeScale scale = comparison.scale;
  scale.before.units = own.before;
  scale.now.units = own.now;
  for (std::size_t i = 0; i < in_part.size(); ++i) {
    FunctionChange& row = comparison.functions[i];
    if (own.query_now && 10 * in_part[i] < 9 * (row.before.total.weight + row.now.total.weight)) continue;
    row.self.is_noise = row.self.is_noise || scale.change(row.before.self, row.now.self).is_noise;
    if (row.total.is_noise || !scale.change(row.before.total, row.now.total).is_noise) continue;
    row.total.is_noise = true;
    if (row.function) comparison.unchanged_in_own_unit.insert(row.function);
  }
}

// What the counters say of each unit of work, without what came before the first and after the last.
std::optional<double> cpu_ms_for_each(const Snapshot& snapshot, const ProfiledWork& work, double units,
                                      const std::optional<TimeRange>& span, WorkUnit::Kind kind) {
  const RunFigures& figures = *work.figures;
  if (const auto time = span ? cpu_time_in(snapshot, *span) : std::nullopt)
    return to_milliseconds(*time) /
           (kind == WorkUnit::Kind::Frame ? static_cast<double>(figures.frames.lengths.count()) : units);
  return figures.cpu_load ? std::optional(*figures.cpu_load * to_milliseconds(figures.length) / units)
                          : std::nullopt;
}

// Its own code is unchanged, and one of its callees has changed in the same direction as it has.
void mark_wrappers(const CallTree& tree, const std::vector<std::size_t>& places,
                   std::vector<FunctionChange>& rows) {
  for (const CallNode& node : tree.nodes) {
    if (!node.parent || !node.function || !tree[node.parent].function) continue;
    const FunctionChange& callee = rows[places[node.function.value]];
    FunctionChange& caller = rows[places[tree[node.parent].function.value]];
    if (&caller != &callee && caller.self.is_noise && !callee.total.is_noise &&
        callee.total.difference() * caller.total.difference() > 0)
      caller.is_wrapper = true;
  }
}

void order_by_change(Comparison& comparison) {
  const auto rank_of = [](const FunctionChange& row) {
    if (!row.self.is_noise) return 0;
    return row.total.is_noise ? 3 : row.is_wrapper ? 2 : 1;
  };
  std::ranges::stable_sort(comparison.functions, {}, [&](const FunctionChange& row) {
    const int rank = rank_of(row);
    return std::pair(rank, -std::abs((rank == 1 || rank == 2 ? row.total : row.self).difference()));
  });
  for (std::size_t i = 0; i < comparison.functions.size(); ++i) {
    FunctionChange& row = comparison.functions[i];
    row.is_wrapper = rank_of(row) == 2;
    if (row.function) comparison.index_of[row.function] = i;
    if (rank_of(row) < 2) ++comparison.changed;
  }
}

}  // namespace

const FunctionChange* Comparison::change_of(FunctionId function) const {
  const auto index = index_of.find(function);
  return index == index_of.end() ? nullptr : &functions[index->second];
}

Change Comparison::change_in(FunctionId function, const Tally& before, const Tally& now) const {
  Change change = scale.change(before, now);
  change.is_noise = change.is_noise || unchanged_in_own_unit.contains(function);
  return change;
}

Comparison compare(const Snapshot& snapshot, const Query& query, const Profile& profile,
                   const PinnedProfile& pinned, const Comparison* earlier) {
  Comparison comparison{.label = pinned.label, .baseline_query = baseline_query(snapshot, query, pinned)};
  comparison.baseline =
      earlier != nullptr && earlier->baseline_query == comparison.baseline_query
          ? earlier->baseline
          : std::make_shared<const Profile>(profile_of(pinned.snapshot, comparison.baseline_query));
  const Profile& baseline = *comparison.baseline;
  comparison.baseline_total = baseline.total;
  comparison.baseline_work = ProfiledWork::of(pinned.snapshot, comparison.baseline_query, baseline,
                                              earlier != nullptr ? &earlier->baseline_work : nullptr);
  comparison.work = ProfiledWork::of(snapshot, query, profile, earlier != nullptr ? &earlier->work : nullptr);

  FunctionRows rows(snapshot, pinned.snapshot, comparison.functions);
  const std::vector<std::size_t> places = rows.add(snapshot, profile, &FunctionChange::now);
  const std::vector<std::size_t> pinned_places = rows.add(pinned.snapshot, baseline, &FunctionChange::before);
  comparison.baseline_tree = baseline.tree;
  for (CallNode& node : comparison.baseline_tree.nodes) {
    if (node.function) node.function = comparison.functions[pinned_places[node.function.value]].function;
  }

  WorkUnit& unit = comparison.unit = shared_unit(comparison.baseline_work, comparison.work);
  ChangeScale& scale = comparison.scale = {ComparedSide::of(baseline), ComparedSide::of(profile),
                                           quantity_of(query.measure())};
  scale.before.units = unit.before;
  scale.now.units = unit.now;
  if (unit.kind == WorkUnit::Kind::Second && query.measure().has_running)
    unit.inferred_speed = inferred_speed(comparison.functions, scale);
  scale.now.units *= unit.inferred_speed.value_or(1);
  if (!comparison.work.is_of_episodes && !comparison.baseline_work.is_of_episodes) {
    comparison.verdict = verdict_on(
        {comparison.baseline_work, cpu_ms_for_each(pinned.snapshot, comparison.baseline_work, unit.before,
                                                   unit.span_before, unit.kind)},
        {comparison.work, cpu_ms_for_each(snapshot, comparison.work, unit.now, unit.span_now, unit.kind)},
        unit);
  }
  // What is held is a state, and not the cost of some work.
  if (query.mode == Mode::Heap) scale.before.units = scale.now.units = 1;

  for (FunctionChange& row : comparison.functions) {
    row.self = scale.change(row.before.self, row.now.self);
    row.total = scale.change(row.before.total, row.now.total);
  }
  for (const OwnUnit& own : own_units(pinned.snapshot, snapshot, query, comparison))
    excuse(own, pinned.snapshot, snapshot, rows, comparison);
  mark_wrappers(profile.tree, places, comparison.functions);
  mark_wrappers(baseline.tree, pinned_places, comparison.functions);
  order_by_change(comparison);
  return comparison;
}

std::vector<Change> Comparison::node_changes(const CallTree& before, const CallTree& now) const {
  FlatIndex<NodeId> children;
  for (std::size_t i = 1; i < before.nodes.size(); ++i)
    children.find_or_insert(pair_key(before.nodes[i].parent.value, before.nodes[i].function.value),
                            [i] { return NodeId::at(i); });
  std::vector<NodeId> match(now.nodes.size());
  std::vector<Change> changes;
  changes.reserve(now.nodes.size());
  for (std::size_t i = 0; i < now.nodes.size(); ++i) {
    const CallNode& node = now.nodes[i];
    if (!node.parent) {
      match[i] = CallTree::kRoot;
    } else if (const NodeId parent = match[node.parent.value]) {
      if (const NodeId* found = children.find(pair_key(parent.value, node.function.value))) match[i] = *found;
    }
    changes.push_back(change_in(node.function, match[i] ? before[match[i]].total : Tally{}, node.total));
  }
  return changes;
}

}  // namespace rsvp
