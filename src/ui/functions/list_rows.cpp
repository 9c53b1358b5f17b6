#include "ui/functions/list_rows.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "ui/functions/profile_view.h"
#include "ui/functions/search.h"

namespace rsvp::ui {

namespace {

using RowKind = ListRow::Kind;

// A module that is not unfolded lists only those of its functions that are in this overall top.
constexpr std::size_t kLeadingFunctions = 10;

Change change_in(const FunctionChange& change, Order order) {
  return order == Order::Total ? change.total : change.self;
}

ListRow function_row(const ProfileView& view, const FunctionTally& tally) {
  ListRow row{.function = tally.function,
              .self = tally.self,
              .total = tally.total,
              .merged_in = tally.merged_in,
              .blocks = tally.blocks,
              .share = (view.order == Order::Total ? tally.total : tally.self).share_of(view.profile.total),
              .module = (*view.snapshot)[tally.function].module};
  if (const FunctionChange* change = view.comparison ? view.comparison->change_of(tally.function) : nullptr) {
    row.change = change_in(*change, view.order);
    row.self_before = change->before.self;
  }
  return row;
}

void add_gone_rows(std::vector<ListRow>& rows, const ProfileView& view, const std::string& search) {
  std::map<std::string, ModuleId> modules;
  for (std::size_t i = 0; i < view.snapshot->modules.size(); ++i)
    modules.emplace(view.snapshot->modules[i].name, ModuleId::at(i));
  for (const FunctionChange& gone : view.comparison->functions) {
    const Change change = change_in(gone, view.order);
    if (gone.function || change.before == 0 || !has_words(gone.name, gone.module, search)) continue;
    rows.push_back({.kind = RowKind::Gone,
                    .change = change,
                    .self_before = gone.before.self,
                    .name = gone.name,
                    .module_name = gone.module,
                    .module = modules[gone.module]});
  }
}

// Overloads and the instances of a template go by one name.
void mark_same_names(std::vector<ListRow>& rows, const Snapshot& snapshot) {
  std::unordered_map<std::string_view, std::vector<ListRow*>> by_name;
  for (ListRow& row : rows) by_name[snapshot[row.function].name].push_back(&row);
  const auto full_name = [&](const ListRow* row) -> std::string_view {
    return snapshot[row->function].full_name;
  };
  for (auto& [name, group] : by_name) {
    std::ranges::sort(group, {}, full_name);
    for (std::size_t i = 1; i < group.size(); ++i) {
      const std::string_view first = full_name(group[i - 1]);
      const std::string_view second = full_name(group[i]);
      const auto shared = static_cast<std::size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
      for (ListRow* row : {group[i - 1], group[i]})
        row->shared_bytes = std::max(row->shared_bytes.value_or(0), shared);
    }
  }
}

bool is_significant(const ListRow& row) {
  return row.change && !row.change->is_noise;
}

std::vector<ListRow> ordered_rows(ProfileView& view, const ViewState& state) {
  std::vector<ListRow> rows;
  bool has_selected = false;
  for (const FunctionTally& tally : view.profile.functions) {
    const bool is_match = matches_search(*view.snapshot, tally.function, state.search);
    const bool is_selected = tally.function == state.selected;
    if (is_match) {
      ++view.matches;
      view.matched += tally.self;
    }
    ListRow row = function_row(view, tally);
    const bool counts = row.share > 0 || !state.search.empty() || (row.change && row.change->before > 0);
    if (is_selected || (is_match && counts)) rows.push_back(std::move(row));
    has_selected = has_selected || is_selected;
  }
  if (!has_selected && state.selected.value < view.snapshot->functions.size())
    rows.push_back(function_row(view, {state.selected}));
  mark_same_names(rows, *view.snapshot);
  if (view.comparison) add_gone_rows(rows, view, state.search);

  if (view.order == Order::Total) std::ranges::stable_sort(rows, std::greater(), &ListRow::share);
  if (view.order == Order::Change) {
    std::ranges::stable_sort(rows, std::greater(), [](const ListRow& row) {
      return std::pair(is_significant(row), row.change ? std::abs(row.change->difference()) : 0);
    });
  }
  return rows;
}

// Adds separators between the bands, or between significant changes and noise.
std::vector<ListRow> with_rules(std::vector<ListRow> plain, Order order) {
  std::vector<ListRow> rows;
  double above = 0;
  for (ListRow& row : plain) {
    if (!rows.empty() && order == Order::Own && band_of(rows.back().share) != band_of(row.share))
      rows.push_back({.kind = RowKind::Rule, .share = above});
    if (order == Order::Change && !rows.empty() && is_significant(rows.back()) && !is_significant(row))
      rows.push_back({.kind = RowKind::Rule, .name = "within noise"});
    above += row.share;
    rows.push_back(std::move(row));
  }
  return rows;
}

// A sample counts once for each module that is on its stack.
std::map<ModuleId, Tally> module_totals(const Snapshot& snapshot, const CallTree& tree) {
  std::map<ModuleId, Tally> totals;
  std::map<ModuleId, int> times_on_path;
  tree.walk(
      [&](NodeId node) {
        if (!tree[node].function) return;
        const ModuleId module = snapshot[tree[node].function].module;
        if (times_on_path[module]++ == 0) totals[module] += tree[node].total;
      },
      [&](NodeId node) {
        if (tree[node].function) --times_on_path[snapshot[tree[node].function].module];
      });
  return totals;
}

std::vector<ListRow> by_module(std::vector<ListRow> plain, const ProfileView& view, const ViewState& state) {
  struct Group {
    ListRow head{.kind = RowKind::Module};
    std::vector<ListRow> rows;
  };
  std::map<ModuleId, Group> groups;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    ListRow& row = plain[i];
    Group& group = groups[row.module];
    if (!group.head.function) group.head.function = row.function;
    ++group.head.members;
    group.head.self += row.self;
    group.head.blocks += row.blocks;
    group.head.self_before += row.self_before;
    const auto choice = state.list.is_unfolded.find(row.module);
    const bool is_listed = choice == state.list.is_unfolded.end() ? i < kLeadingFunctions : choice->second;
    if (is_listed || (row.function && row.function == state.selected)) group.rows.push_back(std::move(row));
  }

  std::map<ModuleId, Tally> totals = module_totals(*view.snapshot, view.profile.tree);
  std::vector<Group*> order;
  for (auto& [module, group] : groups) {
    ListRow& head = group.head;
    head.module = module;
    head.name = module ? (*view.snapshot)[module].name : "no module";
    head.unlisted = head.members - group.rows.size();
    head.total = totals[module];
    head.share = (view.order == Order::Total ? head.total : head.self).share_of(view.profile.total);
    if (view.comparison && view.order != Order::Total)
      head.change = view.comparison->scale.change(head.self_before, head.self);
    order.push_back(&group);
  }
  std::ranges::stable_sort(order, std::greater(), [&](const Group* group) {
    return view.order == Order::Change ? std::abs(group->head.change->difference()) : group->head.share;
  });
  std::vector<ListRow> rows;
  for (Group* group : order) {
    rows.push_back(std::move(group->head));
    std::ranges::move(group->rows, std::back_inserter(rows));
  }
  return rows;
}

}  // namespace

void list_rows(ProfileView& view, const ViewState& state) {
  view.order = state.list.order == Order::Change && !view.comparison ? Order::Own : state.list.order;
  view.rows = ordered_rows(view, state);
  if (state.list.by_module) {
    view.rows = by_module(std::move(view.rows), view, state);
  } else if (state.search.empty()) {
    view.rows = with_rules(std::move(view.rows), view.order);
  }
}

std::size_t selected_row(std::span<const ListRow> rows, const ViewState& state) {
  const bool follows_top = !state.selected && state.list.selected_key.empty();
  if (follows_top && !state.lanes.slice) return 0;
  const auto found = std::ranges::find_if(rows, [&](const ListRow& row) {
    // A slice leads on to its source, which [runnable] does not have.
    if (follows_top) return row.function && row.function >= kFirstFunction;
    if (state.selected) return row.kind == RowKind::Function && row.function == state.selected;
    return row.kind != RowKind::Function && row.key() == state.list.selected_key;
  });
  return found == rows.end() ? 0 : static_cast<std::size_t>(found - rows.begin());
}

}  // namespace rsvp::ui
