#include "ui/processes/processes_page_view.h"

#include "analysis/profile/selection.h"
#include "analysis/wording/process_wording.h"
#include "ui/threads/threads_page_view.h"

namespace rsvp::ui {
namespace {

// Reuses the previous page's figures if only the filter or the folding has changed.
Profile tallies_of_all(const ProfileView& view, const Query& unfiltered, const ProcessesPageView* before) {
  if (view.query == unfiltered) return {.total = view.profile.total, .threads = view.profile.threads};
  if (before != nullptr && before->snapshot == view.snapshot && before->unfiltered == unfiltered)
    return {.total = before->total, .threads = before->threads};
  Profile profile;
  select_time(*view.snapshot, unfiltered, profile);
  return profile;
}

void add_process_group(const ProcessGroup& group, const ViewState& state, ProcessesPageView& page) {
  const std::size_t head = page.rows.size();
  const bool can_unfold = group.members.size() > 1;
  const bool is_unfolded = can_unfold && state.processes.unfolded.contains(group.name);
  page.rows.push_back({.process = group.members.front().process,
                       .figures = group.figures,
                       .state = process_state_text(group),
                       .can_unfold = can_unfold,
                       .is_unfolded = is_unfolded});
  for (const auto& [process, figures] : group.members) {
    const std::uint64_t included = includes(state.query, *process) ? figures.count : 0;
    page.rows[head].included += included;
    page.included += included;
    if (included > 0) page.included_total += figures.tally;
    if (!is_unfolded) continue;
    page.rows.push_back({.process = process,
                         .figures = figures,
                         .state = process_state_text(*process),
                         .is_member = true,
                         .included = included});
  }
}

}  // namespace

std::size_t ProcessesPageView::selected_row(const ProcessesState& state) const {
  std::size_t found = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const ProcessesPageRow& row = rows[i];
    if (row.is_member && row.process->id == state.selected_member) return i;
    if (!row.is_member && row.process->name == state.selected_name) found = i;
  }
  return found;
}

void clear_process_filter(Query& query) {
  query.processes.clear();
  query.excluded_processes.clear();
}

std::shared_ptr<const ProcessesPageView> make_processes_page_view(const View& view) {
  if (view.state.page != Page::Processes) return nullptr;
  ProcessesPageView page{.snapshot = view.profile->snapshot,
                         .unfiltered = view.profile->query,
                         .count = count_processes(*view.profile->snapshot)};
  clear_thread_filter(page.unfiltered);
  clear_process_filter(page.unfiltered);
  Profile all = tallies_of_all(*view.profile, page.unfiltered, view.processes_page.get());
  for (const ProcessGroup& group : grouped_by_name(process_rows(*page.snapshot, page.unfiltered, all)))
    add_process_group(group, view.state, page);
  page.total = all.total;
  page.threads = std::move(all.threads);
  return std::make_shared<const ProcessesPageView>(std::move(page));
}

}  // namespace rsvp::ui
