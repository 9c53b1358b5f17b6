#include "capture/markers/mark_translator.h"

#include <algorithm>

#include "capture/markers/ring_format.h"
#include "model/warn.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxOpenMarkedTransactions = 65536;
constexpr std::size_t kMaxMarkerWarnings = 16;
constexpr std::uint64_t kLongestExpectedNanoseconds = 1'000'000'000'000'000;  // as in rsvp.h

const FrameSource& marker_frame_source() {
  static const FrameSource source{FrameSource::Kind::Markers, "markers", ""};
  return source;
}

}  // namespace

void MarkTranslator::translate(std::span<const Mark> marks) {
  // A ring that is found late can have earlier marks too.
  auto mark = marks.begin();
  for (; mark != marks.end() && mark->time < run_began_; ++mark) add_earlier(*mark);
  if (!marks.empty() && !std::exchange(has_begun_, true)) scenes_.start_sending(run_began_);
  for (; mark != marks.end(); ++mark) add(*mark);
}

void MarkTranslator::add_earlier(const Mark& mark) {
  using enum Mark::Kind;
  if (mark.kind == SceneBegin) scenes_.begin(mark);
  if (mark.kind == SceneEnd) scenes_.end(mark);
  if (mark.kind == SceneGap) scenes_.bridge_gap(mark);
  if (mark.kind == TransactionBegin || mark.kind == WorkGap) sent_all_beginnings_ = false;
}

void MarkTranslator::add(const Mark& mark) {
  switch (mark.kind) {
    case Mark::Kind::Frame:
      return add_frame(mark);
    case Mark::Kind::SceneBegin:
      return scenes_.begin(mark);
    case Mark::Kind::SceneEnd:
      return scenes_.end(mark);
    case Mark::Kind::TransactionBegin:
      return begin_transaction(mark);
    case Mark::Kind::TransactionEnd:
      return end_transaction(mark);
    case Mark::Kind::HandOff:
      return events_.add(mark.time, HandedOff{{mark.value}, identify_(mark)});
    case Mark::Kind::TakeUp:
      return events_.add(mark.time, TakenUp{{mark.value}, identify_(mark)});
    case Mark::Kind::FrameGap:
    case Mark::Kind::SceneGap:
    case Mark::Kind::WorkGap:
      return add_gap(mark);
    case Mark::Kind::Exec:
      scenes_.end_all(mark.time);
      if (!open_transactions_.empty()) lose_transactions(mark.time);
      is_frame_length_unknown_ = had_frame_;
      return frames_.withdraw(FrameRank::Markers);
  }
}

void MarkTranslator::add_frame(const Mark& mark) {
  if (!frames_.wants(FrameRank::Markers)) return;
  had_frame_ = true;
  const ThreadId thread = identify_(mark);
  if (std::exchange(is_frame_length_unknown_, false)) {
    frames_.turn_to(FrameRank::Markers, marker_frame_source(), mark.time);
    frames_.lose(FrameRank::Markers, mark.time, 0);
  }
  const Duration expected(mark.value <= kLongestExpectedNanoseconds ? mark.value : 0);
  frames_.add(FrameRank::Markers, marker_frame_source(), mark.time, {thread, expected});
}

void MarkTranslator::add_gap(const Mark& gap) {
  if (gap.kind == Mark::Kind::SceneGap) {
    scenes_.bridge_gap(gap);
    if (!gap.is_damage) warn(warning("scene_marks_lost", marker_ring::kSlots));
  } else if (gap.kind == Mark::Kind::WorkGap) {
    lose_transactions(gap.time);
    if (!gap.is_damage) warn(warning("transaction_marks_lost", marker_ring::kSlots));
  } else if (frames_.wants(FrameRank::Markers)) {
    frames_.turn_to(FrameRank::Markers, marker_frame_source(), gap.time);
    frames_.lose(FrameRank::Markers, gap.time, gap.value);
    if (!gap.is_damage) warn(warning("frame_marks_lost", marker_ring::kSlots));
  }
  if (gap.is_damage) warn(warning("marks_damaged"));
}

void MarkTranslator::begin_transaction(const Mark& mark) {
  if (open_transactions_.size() == kMaxOpenMarkedTransactions) {
    lose_transactions(mark.time);
    warn(warning("too_many_open_transactions", kMaxOpenMarkedTransactions));
  }
  open_transactions_.insert(mark.value);
  events_.add(mark.time,
              TransactionBegan{TransactionSource::Markers, {mark.value}, identify_(mark), mark.name});
}

void MarkTranslator::end_transaction(const Mark& mark) {
  if (open_transactions_.erase(mark.value) == 0 && !sent_all_beginnings_) return;
  events_.add(mark.time, TransactionEnded{TransactionSource::Markers, {mark.value}, identify_(mark)});
}

void MarkTranslator::lose_transactions(Timestamp time) {
  open_transactions_.clear();
  sent_all_beginnings_ = false;
  events_.add(time, TransactionsLost{TransactionSource::Markers, process_});
}

void MarkTranslator::note_unseen_marks() {
  scenes_.note_unseen_marks();
  sent_all_beginnings_ = false;
}

void MarkTranslator::warn(Warning warning) {
  if (warned_.size() < kMaxMarkerWarnings && std::ranges::count(warned_, warning) == 0)
    events_.add(warned_.emplace_back(std::move(warning)));
}

}  // namespace rsvp
