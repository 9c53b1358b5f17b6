#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/frames/frame_figures.h"
#include "analysis/frames/hitch_groups.h"
#include "analysis/transactions/transaction_causes.h"
#include "ui/presenter/view_state.h"

namespace rsvp::ui {

// A hitch, a transaction, or a kind of transaction.
struct EpisodeRow {
  EpisodeId episode;                // none for a kind
  std::optional<std::size_t> kind;  // none for a hitch
  Duration at{};                    // since the start of the run
  Duration length{};
  unsigned dropped = 0;
  unsigned frames = 1;   // more in a slow stretch
  bool is_slow = false;  // an outlier, or where there is none the slowest
  std::string cause;     // in a word or two
  bool has_known_cause = false;
  bool is_open = false;        // a transaction that is still under way; its length is its age
  bool began_earlier = false;  // so that is only a lower bound
};

// The picked episode. It keeps its own snapshot, so that it stays after the history has evicted it.
struct PathView {
  std::shared_ptr<const Snapshot> snapshot;
  std::shared_ptr<const Episode> episode;
  Page page = Page::Hitches;  // that lists it
  EpisodeRow row;
  std::string title;  // "the hitch at 12.3 s"
  std::string cause;
  std::size_t main_step = 0;  // mostly the longest; of a crash, the last
  int name_columns = 0;       // that its threads need
  std::vector<std::size_t> notable_steps;
  std::map<ThreadId, std::string> thread_names;  // of its lanes and steps
  std::vector<FunctionId> open_stack;            // of an open transaction: where it is now, innermost first

  // The brief steps are folded into one row, unless one of them is picked.
  bool is_brief(std::size_t step) const;
  std::size_t step_beside(std::size_t step, bool forward) const;
};

struct PageView {
  std::shared_ptr<const Snapshot> snapshot;
  HitchCauses hitches;
  std::vector<EpisodeRow> rows;  // on the page of transactions those, and otherwise the hitches
  std::vector<EpisodeId> hidden_hitches;
  std::optional<PathView> path;
  // The open transaction that matters most, if it has been overdue for long enough to show on every page.
  struct Stuck {
    std::string what;
    std::string cause;
    std::uint64_t others = 0;  // that are open too
  };
  std::optional<Stuck> stuck;

  // Of a program without frames: its main port, or else an event loop that has stalled.
  struct Served {
    std::size_t kind = 0;
    TransactionSummary summary;
    std::shared_ptr<const Episode> last_slow;  // of those that are kept; may be null
    std::string cause;
  };
  std::optional<Served> served;

  // Each only for its own page.
  std::vector<TransactionSummary> summaries;  // by kind
  std::vector<OutlierGroup> outlier_groups;   // of the chosen kind
  std::vector<Handler> handlers;              // likewise
  std::vector<SceneFigures> scenes;           // the whole run first
  std::vector<FunctionId> failing_stack;      // innermost first

  std::optional<std::size_t> latest_hitch() const;  // that is not hidden; an index into the snapshot's
  std::optional<std::size_t> picked_row(const ViewState& state) const;
  std::size_t picked_scene(const ViewState& state) const;
};

struct View;
// `seen` still has the page that the user last saw, which is empty at first.
PageView make_page_view(const View& seen, HitchExplainer& explainer);

}  // namespace rsvp::ui
