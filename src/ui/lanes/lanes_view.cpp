#include "ui/lanes/lanes_view.h"

#include <algorithm>

#include "analysis/wording/path_wording.h"
#include "analysis/wording/process_wording.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {
namespace {

constexpr int kRowsOfLowLanes = 20;
constexpr int kUnmarkedPartOfAxis = 50;

// Shares the height among the lanes. Each gets a few rows, so that many threads are in sight, and what is
// left goes to those with deeper stacks.
class LaneLayout {
 public:
  LaneLayout(const View& view, LanesView& lanes)
      : state_(view.state.lanes),
        viewport_(view.state.viewport.lanes),
        axis_(view.timeline->axis),
        lanes_(lanes),
        before_(view.lanes && view.lanes->source == lanes.source && view.lanes->axis == lanes.axis &&
                        view.lanes->grain == lanes.grain && view.lanes->merges == lanes.merges
                    ? view.lanes.get()
                    : nullptr) {}

  void lay_out() {
    busy_lanes_ = static_cast<int>(std::ranges::count(lanes_.order, false, &LaneEntry::is_idle));
    lanes_.first = first_in_sight();
    for (std::size_t end = 0; (end = end_of_those_that_fit(next(), free_height())) > next();) read_until(end);
    for (const LaneSize size : {LaneSize::Unfolded, LaneSize::Fitted}) {
      while (deal_out_rows(size)) continue;
    }
    for (LaneView& lane : lanes_.lanes) cut_chart(lane);
  }

 private:
  std::size_t next() const { return lanes_.first + lanes_.lanes.size(); }

  LaneSize size_of(const LaneEntry& entry) const {
    const auto chosen = state_.sizes.find(entry.thread);
    return !entry.thread                  ? LaneSize::Folded
           : chosen == state_.sizes.end() ? LaneSize::Fitted
                                          : chosen->second;
  }

  // The first lane is the one that matters most.
  int least_rows(std::size_t index) const {
    const LaneEntry& entry = lanes_.order[index];
    const int all = (viewport_.height - state_strip_height(viewport_.metrics) - viewport_.metrics.gap()) /
                    viewport_.metrics.row();
    const LaneSize size = size_of(entry);
    if (size != LaneSize::Fitted) return size == LaneSize::Folded ? 0 : std::max(1, all * 3 / 4);
    if (entry.is_brief) return 0;
    if (entry.is_idle) return 1;
    const bool is_first = index == (lanes_.order.front().thread ? 0 : 1);
    return std::max(std::clamp(all / std::max(1, busy_lanes_) - 1, 2, 6), is_first ? all / 3 : 0);
  }

  static int wanted_rows(const LaneView& lane) {
    if (lane.size == LaneSize::Folded) return 0;
    if (lane.size == LaneSize::Unfolded) return std::max(1, static_cast<int>(lane.chart->depth()));
    return lane.is_idle ? 1 : static_cast<int>(lane.chart->depth() - lane.chart->common_calls().size()) + 1;
  }

  int free_height() const {
    int height = viewport_.height;
    for (const LaneView& lane : lanes_.lanes) height -= lane_height(viewport_.metrics, lane.rows);
    return height;
  }

  std::size_t end_of_those_that_fit(std::size_t index, int height) const {
    for (; index < lanes_.order.size() && (height -= lane_height(viewport_.metrics, least_rows(index))) >= 0;)
      ++index;
    return index;
  }

  std::size_t first_in_sight() const {
    const auto first_to_show = [&](std::size_t last) {
      std::size_t first = last;
      while (first > 0 && end_of_those_that_fit(first - 1, viewport_.height) > last) --first;
      return first;
    };
    if (lanes_.order.empty()) return 0;
    const std::size_t first = std::min(state_.first_lane, first_to_show(lanes_.order.size() - 1));
    if (state_.is_scrolled) return first;
    const std::size_t chosen = lanes_.chosen(state_);
    const bool follows_heading =
        chosen > 0 && !lanes_.order[chosen - 1].thread && lanes_.order[chosen].has_heading;
    return std::max(first_to_show(chosen), std::min(first, chosen - (follows_heading ? 1 : 0)));
  }

  std::vector<std::shared_ptr<const StackChart>> charts_of(const std::vector<ThreadId>& threads) const {
    std::vector<std::shared_ptr<const StackChart>> charts;
    for (const ThreadId thread : threads) {
      if (const LaneView* known = before_ != nullptr ? before_->find(thread) : nullptr)
        charts.push_back(known->chart);
    }
    if (charts.size() == threads.size()) return charts;
    charts.clear();
    for (std::vector<Segment>& segments : lanes_.source->read(threads, axis_, lanes_.grain))
      charts.push_back(
          std::make_shared<const StackChart>(lanes_.snapshot(), lanes_.merges, std::move(segments)));
    return charts;
  }

  void read_until(std::size_t end) {
    const Snapshot& snapshot = lanes_.snapshot();
    std::vector<ThreadId> threads;
    for (std::size_t i = next(); i < end; ++i) {
      if (lanes_.order[i].thread) threads.push_back(lanes_.order[i].thread);
    }
    auto charts = charts_of(threads);
    auto marks = lanes_.marks ? lanes_.marks->times.read(threads, axis_, lanes_.grain)
                              : std::vector<std::vector<TimeRange>>(threads.size());

    for (std::size_t read = 0; next() < end;) {
      LaneView lane{lanes_.order[next()]};
      lane.size = size_of(lane);
      lane.name = process_title(snapshot.processes[snapshot.index_of(lane.process).value_or(0)]);
      if (lane.thread) {
        if (lane.has_heading || !snapshot.has_several_processes() ||
            std::ranges::count(state_.pinned, lane.thread) > 0)
          lane.name = thread_name(snapshot, lane.thread, lane.has_heading ? lane.thread : ThreadId{});
        lane.life = lanes_.source->life_of(snapshot.threads[*snapshot.index_of(lane.thread)]);
        lane.chart = std::move(charts[read]);
        lane.marks = std::move(marks[read++]);
        lane.rows = std::min(least_rows(next()), wanted_rows(lane));
      }
      lanes_.lanes.push_back(std::move(lane));
    }
  }

  // One more to each lane of that size. False if none took one.
  bool deal_out_rows(LaneSize size) {
    bool has_dealt = false;
    for (LaneView& lane : lanes_.lanes) {
      if (lane.size != size || lane.rows >= wanted_rows(lane) || free_height() < viewport_.metrics.row())
        continue;
      ++lane.rows;
      has_dealt = true;
    }
    return has_dealt;
  }

  void cut_chart(LaneView& lane) const {
    if (lane.rows == 0) return;
    const auto rows = static_cast<std::size_t>(lane.rows);
    const std::size_t hidden = lane.chart->depth() - std::min(rows, lane.chart->depth());
    lane.first_depth = std::min(hidden, lane.chart->common_calls().size());
    // An unfolded lane scrolls, so that the row under the selection is in sight.
    if (const auto& slice = state_.slice;
        lane.size == LaneSize::Unfolded && slice && slice->thread == lane.thread && !slice->path.empty()) {
      const std::size_t below = slice->path.size() + 1;
      lane.first_depth = std::min(
          {std::max(lane.first_depth, below - std::min(below, rows)), hidden, slice->path.size() - 1});
    }
    lane.slices =
        lane.chart->slices(lanes_.snapshot(), lane.first_depth, rows, lane.size == LaneSize::Fitted);
  }

  const LanesState& state_;
  const LanesViewport& viewport_;
  TimeRange axis_;
  LanesView& lanes_;
  const LanesView* before_;  // null unless its charts still hold
  int busy_lanes_ = 0;
};

// A live snapshot changes with every tick, but is read anew only as often as the profile, unless what is new
// is a notable part of the axis.
std::shared_ptr<const Marks> marks_for(const View& view, const std::shared_ptr<const Snapshot>& snapshot) {
  const ViewState& state = view.state;
  const FunctionId selected = state.search.empty() ? state.selected : FunctionId{};
  if (!selected && state.search.empty()) return nullptr;
  std::shared_ptr<const Marks> before = view.lanes ? view.lanes->marks : nullptr;
  const TimeRange& axis = view.timeline->axis;
  if (before && before->selected == selected && before->search == state.search &&
      (before->snapshot == snapshot ||
       (!view.is_recording && before->made_with.lock() == view.profile &&
        axis.until - before->snapshot->now < axis.length() / kUnmarkedPartOfAxis)))
    return before;

  std::vector<bool> functions(snapshot->functions.size());
  for (std::size_t i = 0; i < functions.size(); ++i)
    functions[i] =
        selected ? i == selected.value : matches_search(*snapshot, FunctionId::at(i), state.search);
  FunctionTimes times(snapshot, functions);
  return std::make_shared<const Marks>(
      Marks{selected, state.search, snapshot, view.profile, std::move(functions), std::move(times)});
}

int row_of_selection(const LaneView& lane, const LaneSlice& selected) {
  if (selected.path.empty() || lane.rows == 0) return kStateRow;
  const auto drawn = std::ranges::find_if(lane.slices, [&](const CallSlice& slice) {
    return slice.time.overlaps(selected.time) &&
           std::ranges::equal(lane.chart->path_of(slice), selected.path);
  });
  if (drawn != lane.slices.end()) return static_cast<int>(drawn->row);
  return std::clamp(static_cast<int>(selected.path.size() - 1) - static_cast<int>(lane.first_depth),
                    kStateRow, lane.rows - 1);
}

std::optional<EndedWait> wait_of_selection(const SegmentSource& source, const LaneSlice& slice) {
  if (slice.woken) return main_wait_in(source, slice.woken->thread, slice.woken->time);
  if (!slice.path.empty() && slice.path.back()) return std::nullopt;
  const std::optional<EndedWait> wait = main_wait_in(source, slice.thread, slice.time);
  return wait && wait->time.overlaps(slice.time) ? wait : std::nullopt;
}

}  // namespace

int state_strip_height(const Metrics& metrics) {
  return metrics.in_terminal ? metrics.row() : metrics.cell + metrics.gap();
}

int lane_height(const Metrics& metrics, int rows) {
  return (rows == 0 ? metrics.row() : state_strip_height(metrics) + rows * metrics.row()) + metrics.gap();
}

const LaneView* LanesView::find(ThreadId thread) const {
  const auto lane = std::ranges::find(lanes, thread, &LaneView::thread);
  return thread && lane != lanes.end() ? &*lane : nullptr;
}

// The heading of a folded process stands for its threads.
std::size_t LanesView::chosen(const LanesState& state) const {
  const auto index = snapshot().index_of(state.thread);
  auto entry = std::ranges::find_if(
      order, [&](const LaneEntry& each) { return each.thread && (!index || each.thread == state.thread); });
  if (entry == order.end() && index)
    entry = std::ranges::find(order, snapshot().threads[*index].process, &LaneEntry::process);
  return entry == order.end() ? 0 : static_cast<std::size_t>(entry - order.begin());
}

std::shared_ptr<const LanesView> make_lanes_view(const View& view) {
  if (view.state.page != Page::Timeline) return nullptr;
  const TimeRange& axis = view.timeline->axis;
  const LanesViewport& viewport = view.state.viewport.lanes;
  const Metrics& metrics = viewport.metrics;
  const std::shared_ptr<const Snapshot>& snapshot = view.snapshot_of(axis);

  LanesView lanes{.source = view.lanes && &view.lanes->snapshot() == snapshot.get()
                                ? view.lanes->source
                                : std::make_shared<const SegmentSource>(snapshot),
                  .axis = axis,
                  .merges = view.profile->profile.merges,
                  .marks = marks_for(view, snapshot)};
  const int columns =
      std::max(1, viewport.width / (metrics.in_terminal ? metrics.cell : 2 * metrics.hairline()));
  lanes.grain = std::max(Duration(1), axis.length() / columns);
  const int span_rows = view.state.viewport.page_rows < kRowsOfLowLanes ? 1 : 3;
  lanes.scenes = scene_rows(*snapshot, axis, lanes.grain, std::min(2, span_rows));
  lanes.transactions = transaction_rows(*snapshot, axis, lanes.grain, span_rows);
  lanes.order = ordered_lanes(view, *lanes.source, static_cast<std::size_t>(viewport.height / metrics.row()));
  LaneLayout(view, lanes).lay_out();

  if (const std::optional<LaneSlice>& slice = view.state.lanes.slice) {
    if (const LaneView* lane = lanes.find(slice->thread))
      lanes.selected_row = row_of_selection(*lane, *slice);
    lanes.wait = wait_of_selection(*lanes.source, *slice);
  }
  return std::make_shared<const LanesView>(std::move(lanes));
}

}  // namespace rsvp::ui
