#include <algorithm>

#include "ui/presenter/control.h"
#include "ui/processes/processes_page_view.h"
#include "ui/threads/threads_page_view.h"

namespace rsvp::ui {
namespace {

constexpr const char* kPoolHasNoPids = "these ended long ago, and are known only by name: choose their group";

bool is_pool_in_group(const ProcessesPageRow& row) {
  return row.is_member && !row.is_one_process();
}

// A group goes by its name, so that it includes the processes that start later.
std::string word_for(const ProcessesPageRow& row) {
  return row.is_member ? std::to_string(row.process->target.pid.value) : row.process->name;
}

void select_process(const ProcessesPageRow& row, ProcessesState& state) {
  state.selected_name = row.process->name;
  state.selected_member = row.is_member ? row.process->id : ProcessId{};
}

Outcome show_all_processes(Query& query) {
  clear_process_filter(query);
  return {Renew::Profile};
}

Outcome toggle_process_alone(const ProcessesPageRow& row, ViewState& state) {
  if (is_pool_in_group(row)) return notice(kPoolHasNoPids);
  Query& query = state.query;
  const std::vector alone{word_for(row)};
  const bool was_alone = query.processes == alone && query.excluded_processes.empty();
  clear_thread_filter(query);
  clear_process_filter(query);
  if (!was_alone) query.processes = alone;
  state.selected = {};
  return {Renew::Profile};
}

Outcome toggle_process_included(const ProcessesPageRow& row, const Snapshot& snapshot, Query& query) {
  if (is_pool_in_group(row)) return notice(kPoolHasNoPids);
  const std::string word = word_for(row);
  if (row.is_member && std::ranges::count(query.excluded_processes, row.process->name) > 0)
    return notice("all of that name are left out: include the group first");

  // What was chosen of this row, by its own word or by a member's pid, no longer holds.
  const auto is_of_row = [&](const std::string& chosen) {
    if (row.is_member) return chosen == word;
    return std::ranges::any_of(snapshot.processes, [&](const ProcessRecord& process) {
      return process.name == word && matches(process, chosen);
    });
  };
  Query changed = query;
  changed.only_thread = {};
  std::erase_if(changed.processes, is_of_row);
  std::erase_if(changed.excluded_processes, is_of_row);
  if (row.included < row.figures.count) {
    if (!query.processes.empty()) changed.processes.push_back(word);
  } else if (changed.processes.empty() && !query.processes.empty()) {
    return notice("nothing else is in the profile");
  } else if (includes(changed, *row.process)) {
    changed.excluded_processes.push_back(word);
  }
  query = std::move(changed);
  return {Renew::Profile};
}

// Folding a member selects its group.
Outcome set_unfolded(const ProcessesPageRow& row, bool unfolds, ProcessesState& state) {
  if (unfolds) {
    if (row.can_unfold) state.unfolded.insert(row.process->name);
  } else {
    state.unfolded.erase(row.process->name);
    state.selected_member = {};
  }
  return {Renew::Profile};
}

Outcome point_at_process(const Pointed& pointed, const ProcessesPageView& page, ViewState& state) {
  const auto row = std::ranges::find_if(page.rows, [&](const ProcessesPageRow& each) {
    return each.process->id.value == pointed.spot.id && each.is_member == (pointed.spot.extent == 1);
  });
  if (row == page.rows.end()) return {};
  select_process(*row, state.processes);
  state.focus = Focus::Page;
  const auto spot = static_cast<ProcessSpot>(pointed.spot.kind);
  if (spot == ProcessSpot::Tick || pointed.gesture == Gesture::RightClick || pointed.control)
    return toggle_process_included(*row, *page.snapshot, state.query);
  if (spot == ProcessSpot::Fold) return set_unfolded(*row, !row->is_unfolded, state.processes);
  return pointed.gesture == Gesture::DoubleClick ? toggle_process_alone(*row, state) : Outcome{};
}

}  // namespace

Reply control_processes_page(const Input& input, const View& view, ViewState& state) {
  if (input.is(Command::ShowProcesses) && !view.profile->snapshot->has_several_processes())
    return notice("the target is a single process");
  if (input.is(Command::Back) && state.query.filters_processes() && is_last_to_undo(state))
    return show_all_processes(state.query);
  if (!view.processes_page) return std::nullopt;
  const ProcessesPageView& page = *view.processes_page;
  if (const Pointed* pointed = input.at(Part::Processes)) return point_at_process(*pointed, page, state);
  if (!state.page_has_focus()) return std::nullopt;
  if (input.is(Command::Back) && state.search.empty()) {
    state.page = Page::Overview;
    return Outcome{Renew::Profile};
  }
  if (input.is(Command::Return)) return show_all_processes(state.query);

  const auto select = [&](std::ptrdiff_t by) -> const ProcessesPageRow& {
    const ProcessesPageRow& row =
        page.rows[moved_row(page.selected_row(state.processes), by, page.rows.size())];
    select_process(row, state.processes);
    return row;
  };
  if (input.is(Command::Enter)) return toggle_process_alone(select(0), state);
  if (input.is(Command::ToggleScene)) return toggle_process_included(select(0), *page.snapshot, state.query);
  if (input.is(Command::Left) || input.is(Command::Right))
    return set_unfolded(select(0), input.is(Command::Right), state.processes);
  const std::optional<std::ptrdiff_t> moved =
      rows_moved(input, static_cast<std::size_t>(std::max(1, state.viewport.page_rows - 4)));
  if (!moved) return std::nullopt;
  select(*moved);
  return Outcome{};
}

}  // namespace rsvp::ui
