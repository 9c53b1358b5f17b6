#include "analysis/comparison/comparison.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/comparison/baseline_query.h"
#include "analysis/comparison/function_identity.h"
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

std::optional<Timestamp> end_of_start_up(const Snapshot& snapshot, const WorkUnit& unit) {
  if (!snapshot.root().is_new || snapshot.timed_since != Timestamp{}) return std::nullopt;
  if (unit.kind == WorkUnit::Kind::Request && !snapshot.request_rates.empty())
    return snapshot.request_rates.front().until - RequestRate::kSlice;
  if (unit.kind == WorkUnit::Kind::Frame && !snapshot.frames.recent.empty())
    return snapshot.frames.recent.front().begin();
  return std::nullopt;
}

// Start-up is spread over more frames in a longer run, which is no change of its code. So the functions that
// ran mostly then, on both sides, count as changed only if their whole time has.
std::vector<bool> unchanged_start_up(const Snapshot& snapshot, Query query, const Snapshot& pinned,
                                     FunctionRows& rows, const Comparison& comparison) {
  std::vector<bool> is_unchanged(comparison.functions.size());
  Query pinned_query = comparison.baseline_query;
  query.until = end_of_start_up(snapshot, comparison.unit);
  pinned_query.until = end_of_start_up(pinned, comparison.unit);
  if (!query.until || !pinned_query.until || comparison.work.range || comparison.baseline_work.range)
    return is_unchanged;
  std::vector<std::pair<Tally, Tally>> early(comparison.functions.size());
  for (const FunctionTally& tally : make_profile(snapshot, query).functions) {
    if (const std::size_t row = rows.row_of(snapshot, tally.function); row < early.size())
      early[row].second += tally.total;
  }
  for (const FunctionTally& tally : profile_of(pinned, pinned_query).functions) {
    if (const std::size_t row = rows.row_of(pinned, tally.function); row < early.size())
      early[row].first += tally.total;
  }
  ChangeScale whole = comparison.scale;
  whole.before.units = whole.now.units = 1;
  for (std::size_t i = 0; i < early.size(); ++i) {
    const FunctionChange& row = comparison.functions[i];
    is_unchanged[i] = 10 * (early[i].first.weight + early[i].second.weight) >=
                          9 * (row.before.total.weight + row.now.total.weight) &&
                      whole.change(row.before.total, row.now.total).is_noise &&
                      whole.change(row.before.self, row.now.self).is_noise;
  }
  return is_unchanged;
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
  change.is_noise = change.is_noise || of_start_up.contains(function);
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
  scale.now.units = unit.now *= unit.inferred_speed.value_or(1);
  if (!comparison.work.is_of_episodes && !comparison.baseline_work.is_of_episodes)
    comparison.verdict = verdict_on(*comparison.baseline_work.figures, *comparison.work.figures, unit);
  // What is held is a state, and not the cost of some work.
  if (query.mode == Mode::Heap) scale.before.units = scale.now.units = 1;

  const std::vector<bool> is_start_up =
      query.mode == Mode::Heap || query.scope.kind != Scope::Kind::Everything
          ? std::vector<bool>()
          : unchanged_start_up(snapshot, query, pinned.snapshot, rows, comparison);
  for (std::size_t i = 0; i < comparison.functions.size(); ++i) {
    FunctionChange& row = comparison.functions[i];
    row.self = scale.change(row.before.self, row.now.self);
    row.total = scale.change(row.before.total, row.now.total);
    if (i >= is_start_up.size() || !is_start_up[i]) continue;
    row.self.is_noise = row.total.is_noise = true;
    if (row.function) comparison.of_start_up.insert(row.function);
  }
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
