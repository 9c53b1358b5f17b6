#include "ui/lanes/span_rows.h"

#include <algorithm>

#include "analysis/history/run_detail.h"
#include "analysis/transactions/transaction_statistics.h"

namespace rsvp::ui {
namespace {

class SpanPacker {
 public:
  SpanPacker(const TimeRange& axis, Duration grain) : axis_(axis), grain_(grain) {}

  // They come by their ends.
  void add(const NamedSpan& span) {
    if (span.time.until < axis_.after || span.time.after > axis_.until) return;
    if (span.time.length() >= grain_) return spans_.push_back(span);
    if (!short_one_ || span.time.until > short_until_) {
      short_one_ = spans_.size();
      short_until_ = Timestamp((span.time.until.time_since_epoch() / grain_ + 1) * grain_);
      spans_.push_back(span);
    }
    if (span.time.length() > spans_[*short_one_].time.length()) spans_[*short_one_] = span;
  }

  SpanRows pack(int most_rows) && {
    std::ranges::stable_sort(spans_, std::greater{},
                             [](const NamedSpan& span) { return span.time.length(); });
    const auto column_of = [&](Timestamp time) {
      return (std::clamp(time, axis_.after, axis_.until) - axis_.after) / grain_;
    };
    std::vector<std::vector<std::uint8_t>> is_taken(
        static_cast<std::size_t>(most_rows),
        std::vector<std::uint8_t>(static_cast<std::size_t>(column_of(axis_.until)) + 1));
    SpanRows packed;
    for (NamedSpan span : spans_) {
      // One that is too short to draw takes no room, and goes where it can be seen.
      const auto first = column_of(span.time.after);
      const auto end = column_of(span.time.until);
      const auto row = std::ranges::find_if(is_taken, [&](const std::vector<std::uint8_t>& taken) {
        return std::find(taken.begin() + first, taken.begin() + std::max(end, first + 1), 1) ==
               taken.begin() + std::max(end, first + 1);
      });
      if (row == is_taken.end()) {
        packed.leaves_some_out = true;
        continue;
      }
      if (span.time.length() >= grain_) std::fill(row->begin() + first, row->begin() + end, 1);
      span.row = static_cast<int>(row - is_taken.begin());
      packed.rows = std::max(packed.rows, span.row + 1);
      packed.spans.push_back(span);
    }
    return packed;
  }

 private:
  TimeRange axis_;
  Duration grain_;
  std::vector<NamedSpan> spans_;
  std::optional<std::size_t> short_one_;  // the longest of those that end by `short_until_`
  Timestamp short_until_;
};

}  // namespace

SpanRows scene_rows(const Snapshot& snapshot, const TimeRange& axis, Duration grain, int most_rows) {
  SpanPacker packer(axis, grain);
  for (const SceneRun& scene : snapshot.detail->scenes) packer.add({{scene.begin, scene.end}, scene.name});
  for (const SceneRun& scene : snapshot.detail->open_scenes)
    packer.add({{scene.begin, snapshot.now}, scene.name, true});
  return std::move(packer).pack(most_rows);
}

SpanRows transaction_rows(const Snapshot& snapshot, const TimeRange& axis, Duration grain, int most_rows) {
  std::vector<Duration> fences;
  fences.reserve(snapshot.transactions.size());
  for (const TransactionKind& kind : snapshot.transactions)
    fences.push_back(kind.statistics ? kind.statistics->fence() : Duration::max());

  SpanPacker packer(axis, grain);
  for (const auto& [kind, span, may_show_handler] : snapshot.detail->transactions)
    packer.add({{span.begin, span.end},
                snapshot.transactions[kind.value].name,
                false,
                span.end - span.begin > fences[kind.value]});
  for (const TransactionKind& kind : snapshot.transactions) {
    for (const OpenTransaction& open : kind.open)
      packer.add({{open.begin, open.begin + open.age}, kind.name, true});
  }
  return std::move(packer).pack(most_rows);
}

}  // namespace rsvp::ui
