#include "analysis/segments/function_times.h"

#include <algorithm>

#include "analysis/segments/segment_reader.h"
#include "base/flat_index.h"

namespace rsvp {

FunctionTimes::FunctionTimes(std::shared_ptr<const Snapshot> snapshot, const std::vector<bool>& wanted)
    : snapshot_(std::move(snapshot)), has_one_(snapshot_->stacks.size()) {
  std::vector<std::uint8_t> is_at(snapshot_->locations.size());
  for (std::size_t i = 0; i < is_at.size(); ++i) {
    for (const SourceFrame& frame : snapshot_->locations[i].frames) {
      if (wanted[frame.function.value]) is_at[i] = 1;
    }
  }
  for (std::size_t i = 0; i < has_one_.size(); ++i) {
    const StackRow& row = snapshot_->stacks[i];
    has_one_[i] = row.parent && has_one_[row.parent.value] != 0 ? 1 : is_at[row.location.value];
  }
}

auto FunctionTimes::find_cells() const -> std::vector<Cell> {
  std::vector<Cell> cells;
  constexpr Duration kGrain = grain_of_level(0);
  const auto& samples = snapshot_->cpu.recent;
  const std::size_t threads = snapshot_->threads.empty() ? 0 : snapshot_->threads.back().id.value + 1;
  // By thread, and one more for any that is unknown. It is a plain array, since this loop must be quick.
  std::vector<std::uint8_t> has_cell(threads + 1);
  for (std::size_t begin = 0; begin < samples.size();) {
    const Timestamp time((samples[begin].time.time_since_epoch() + kGrain - Duration(1)) / kGrain * kGrain);
    const std::size_t first_cell = cells.size();
    const auto cell_of = [&](ThreadId thread) -> std::uint8_t& {
      return has_cell[std::min<std::size_t>(thread.value, threads)];
    };
    for (; begin < samples.size() && samples[begin].time <= time; ++begin) {
      const StoredSample& sample = samples[begin];
      if (has_one_[sample.stack.value] <= cell_of(sample.thread)) continue;
      cell_of(sample.thread) = 1;
      cells.push_back({time, sample.thread});
    }
    for (std::size_t i = first_cell; i < cells.size(); ++i) cell_of(cells[i].thread) = 0;
  }
  return cells;
}

std::vector<std::vector<TimeRange>> FunctionTimes::read(std::span<const ThreadId> threads,
                                                        const TimeRange& range, Duration grain) const {
  FlatIndex<std::size_t> index_of;
  for (std::size_t i = 0; i < threads.size(); ++i)
    index_of.find_or_insert(threads[i].value, [i] { return i; });
  std::vector<std::vector<TimeRange>> times(threads.size());
  const auto add = [&](std::size_t index, const TimeRange& time, Duration bridged) {
    std::vector<TimeRange>& own = times[index];
    if (own.empty() || time.after - own.back().until > std::max(grain, bridged)) own.push_back(time);
    own.back().until = time.until;
  };

  if (constexpr Duration kGrain = grain_of_level(0); kGrain <= 2 * grain) {
    if (!cells_) cells_ = find_cells();
    for (auto cell = std::ranges::upper_bound(*cells_, range.after, {}, &Cell::time);
         cell != cells_->end() && cell->time - kGrain < range.until; ++cell) {
      if (const std::size_t* index = index_of.find(cell->thread.value))
        add(*index, {cell->time - kGrain, cell->time}, {});
    }
    return times;
  }
  const auto& samples = snapshot_->cpu.recent;
  std::vector<bool> was_in_one(threads.size());  // at the thread's last sample
  const TimeRange read = range.widened(longest_gap_at(*snapshot_, range.until));
  for (std::size_t i = first_after(samples, read.after); i < samples.size() && samples[i].time <= read.until;
       ++i) {
    const StoredSample& sample = samples[i];
    const std::size_t* index = index_of.find(sample.thread.value);
    if (index == nullptr) continue;
    const bool is_in_one = has_one_[sample.stack.value] != 0;
    const Duration weight = sample.weight;
    if (is_in_one) {
      add(*index, TimeRange{sample.time, sample.time}.widened(weight / 2),
          was_in_one[*index] ? (kSamplesInAGap - 1) * weight : Duration{});
    }
    was_in_one[*index] = is_in_one;
  }
  return times;
}

}  // namespace rsvp
