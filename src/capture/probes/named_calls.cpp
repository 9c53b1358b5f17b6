#include "capture/probes/named_calls.h"

namespace rsvp {
namespace {

constexpr Duration kShortestUsableFrame = std::chrono::milliseconds(1);
// With fewer, the figures would be mostly those of the flood of calls.
constexpr std::uint64_t kUsableFramesWorthKeeping = 1000;

}  // namespace

FrameFunction::FrameFunction(ProcessContext& context, std::string name, FrameRank rank)
    : NamedFunction(context, std::move(name),
                    rank == FrameRank::Named ? "--frame-function" : "frame function"),
      rank_(rank) {}

void FrameFunction::unload(const SharedBinary& binary) {
  NamedFunction::unload(binary);
  if (binary == called_in_) withdraw(context_.sources.now());
}

void FrameFunction::plan(ProbePlan& plan, Timestamp /*now*/) {
  if (frames_.wants(rank_)) {
    plan_entries(plan);
    return;
  }
  note_call();  // so that it is not reported as never called
  if (frames_.rank() == FrameRank::Markers) warn("function_overridden");
}

void FrameFunction::handle(const ProbeRecord& record) {
  if (record.type == ProbeRecord::Type::Lost) frames_.lose(rank_, record.time, 0);
  const auto copy = copies().find(record.address);
  if (copy == copies().end()) return;
  has_gap_ |= ends_probe(record);
  if (record.type != ProbeRecord::Type::Hit) return;
  note_call();
  if (!follows(copy->second.binary)) return;
  if (record.time - std::exchange(last_call_, record.time) > kShortestUsableFrame) ++usable_frames_;
  if (!source_) source_ = {FrameSource::Kind::Function, name(), name_of(record.kind)};
  if (std::exchange(has_gap_, false)) frames_.lose(rank_, record.time, 0);
  frames_.add(rank_, *source_, record.time, {thread_of(record)});
}

// A function of the same name in another library is a wrapper or is wrapped, so it is ignored, unless it
// alone is called, as after a reload.
bool FrameFunction::follows(const SharedBinary& binary) {
  constexpr unsigned kCallsToTakeOver = 5;
  if (called_in_ && called_in_ != binary) {
    if (++calls_elsewhere_ < kCallsToTakeOver) return false;
    has_gap_ = true;
  }
  called_in_ = binary;
  calls_elsewhere_ = 0;
  return true;
}

void FrameFunction::drop_too_frequent(const ProbeRecord& hit) {
  if (!copies().contains(hit.address)) return;
  const bool keeps_figures = usable_frames_ >= kUsableFramesWorthKeeping;
  give_up_as_too_frequent(keeps_figures ? kLastCallsWereSlowed : "its frames are left out");
  if (!keeps_figures) frames_.retract(rank_, hit.time);
  withdraw(hit.time);
}

void FrameFunction::withdraw(Timestamp time) {
  called_in_.reset();
  frames_.lose(rank_, time, 0);
  frames_.withdraw(rank_);
}

void InputFunction::handle(const ProbeRecord& record) {
  if (record.type == ProbeRecord::Type::Lost && !copies().empty())
    context_.events.add(record.time, TransactionsLost{TransactionSource::Input});
  if (record.type != ProbeRecord::Type::Hit || !copies().contains(record.address)) return;
  note_call();
  context_.events.add(record.time, InputSeen{thread_of(record), name()});
}

void InputFunction::drop_too_frequent(const ProbeRecord& hit) {
  if (copies().contains(hit.address)) give_up_as_too_frequent(kLastCallsWereSlowed);
}

}  // namespace rsvp
