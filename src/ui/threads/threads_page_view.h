#pragma once

#include <memory>
#include <vector>

#include "ui/presenter/view.h"

namespace rsvp::ui {

struct ThreadsPageRow {
  ThreadSlot slot;
  Tid tid;
  Tally tally;
  bool is_included = true;
  std::vector<float> track;  // its share of a core in each of the page's bins; empty if it ran in none
};

// The threads of the chosen processes. Its figures are those of the profile's time and mode, as if none of
// them were left out.
struct ThreadsPageView {
  std::shared_ptr<const Snapshot> snapshot;
  Query unfiltered;
  std::vector<ThreadsPageRow> rows;  // the heaviest first
  Tally total;
  Tally included_total;
  std::size_t all = 0;  // threads, of which a pool's row has many
  std::size_t included = 0;
  int name_columns = 0;
  std::shared_ptr<const Snapshot> tracked;  // whose samples the tracks show
  TimeRange first_bin;                      // those that follow cover the time axis

  std::size_t row_of(ThreadId thread) const;  // the first, for one that is not listed
};

// What a click on a thread's row or slot is for. The spot's id is the thread.
enum class ThreadSpot : std::uint8_t { Slot, Row, Tick };

bool filters_threads(const Query& query);
void clear_thread_filter(Query& query);

// Whether Esc has nothing to close or clear but the choice of threads and processes.
bool is_last_to_undo(const ViewState& state);

// `view` has the new profile, and still the page from before. Null while it is closed.
std::shared_ptr<const ThreadsPageView> make_threads_page_view(const View& view);

}  // namespace rsvp::ui
