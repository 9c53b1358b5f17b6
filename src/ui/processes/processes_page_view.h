#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/process/process_rows.h"
#include "ui/presenter/view.h"

namespace rsvp::ui {

// All processes of one name, or one member of such a group.
struct ProcessesPageRow {
  const ProcessRecord* process = nullptr;  // of a group, its first member
  ProcessFigures figures;
  std::string state;
  bool is_member = false;
  bool can_unfold = false;
  bool is_unfolded = false;
  std::uint64_t included = 0;  // of figures.count

  bool is_one_process() const { return figures.count == 1; }
};

// Its tallies are those of the profile's time and mode, as if no process or thread were left out.
struct ProcessesPageView {
  std::shared_ptr<const Snapshot> snapshot;  // which the rows point into
  Query unfiltered;
  Tally total;
  std::vector<ThreadTally> threads;
  std::vector<ProcessesPageRow> rows;  // the heaviest name first
  ProcessCount count;
  std::uint64_t included = 0;
  Tally included_total;

  // For a member that is not listed, its group's row. For a name that is not, the first.
  std::size_t selected_row(const ProcessesState& state) const;
};

// What a click on a row is for. The spot's id is that of the row's process, and its extent is 1 for a member.
enum class ProcessSpot : std::uint8_t { Row, Tick, Fold };

void clear_process_filter(Query& query);

// `view` has the new profile, and still the page from before. Null while it is closed.
std::shared_ptr<const ProcessesPageView> make_processes_page_view(const View& view);

}  // namespace rsvp::ui
