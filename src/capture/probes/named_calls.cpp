#include "capture/probes/named_calls.h"

namespace rsvp {
namespace {

constexpr Duration kCalmFrame = std::chrono::milliseconds(1);
// With fewer, the figures would be mostly those of the flood of calls.
constexpr std::uint64_t kCalmFramesWorthKeeping = 1000;

}  // namespace

FrameFunction::FrameFunction(const Process& process, CallOutlets outlets, std::string name,
                             FrameSourceSelector::Rank rank)
    : NamedFunction(process, outlets, std::move(name),
                    rank == FrameSourceSelector::Rank::Named ? "--frame-function" : "frame function"),
      rank_(rank) {}

void FrameFunction::unload(const SharedBinary& binary) {
  NamedFunction::unload(binary);
  if (binary == called_in_) withdraw();
}

void FrameFunction::plan(ProbePlan& plan, Timestamp /*now*/) {
  if (outlets().frames.wants(rank_)) {
    plan_entries(plan);
    return;
  }
  note_call();  // it is not for want of calls that it gives no frames
  if (outlets().frames.rank() == FrameSourceSelector::Rank::Markers) warn("function_overridden");
}

void FrameFunction::handle(const ProbeRecord& record) {
  if (record.type == ProbeRecord::Type::Lost) outlets().frames.lose(rank_, record.time, 0);
  const auto copy = copies().find(record.address);
  if (copy == copies().end()) return;
  has_gap_ |= ends_probe(record);
  if (record.type != ProbeRecord::Type::Hit) return;
  note_call();
  if (!follows(copy->second.binary)) return;
  if (record.time - std::exchange(last_call_, record.time) > kCalmFrame) ++calm_frames_;
  if (!source_) source_ = {FrameSource::Kind::Function, name(), name_of(record.kind)};
  if (std::exchange(has_gap_, false)) outlets().frames.lose(rank_, record.time, 0);
  outlets().frames.add(rank_, *source_, record.time, {outlets().registry.identify(record.tid)});
}

// A namesake in another library is a wrapper or what it wraps, unless it alone is called, as after a reload.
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

void FrameFunction::drop_too_frequent(Address address) {
  if (!copies().contains(address)) return;
  const bool keeps_figures = calm_frames_ >= kCalmFramesWorthKeeping;
  give_up_as_too_frequent(keeps_figures ? kLastCallsWereSlowed : "its frames are left out");
  if (!keeps_figures) outlets().frames.retract(rank_);
  withdraw();
}

void FrameFunction::withdraw() {
  called_in_.reset();
  outlets().frames.lose(rank_, outlets().outbox.time(), 0);
  outlets().frames.withdraw(rank_);
}

void InputFunction::handle(const ProbeRecord& record) {
  if (record.type == ProbeRecord::Type::Lost && !copies().empty())
    outlets().outbox.add(TransactionsLost{TransactionSource::Input});
  if (record.type != ProbeRecord::Type::Hit || !copies().contains(record.address)) return;
  note_call();
  outlets().outbox.add(InputSeen{outlets().registry.identify(record.tid), name()});
}

void InputFunction::drop_too_frequent(Address address) {
  if (copies().contains(address)) give_up_as_too_frequent(kLastCallsWereSlowed);
}

}  // namespace rsvp
