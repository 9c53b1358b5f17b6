#include "capture/memory/fault_collector.h"

#include "base/error.h"
#include "model/warn.h"

namespace rsvp {
namespace {

// Each change of grade can miscount by a coarse period, so a burst stays with one grade until it is over.
constexpr Duration kCalmAfterFlood = std::chrono::milliseconds(70);

std::optional<std::uint64_t> fault_count_in(const std::optional<Resources>& resources) {
  return resources ? std::optional(resources->minor_faults + resources->page_ins) : std::nullopt;
}

}  // namespace

FaultCollector::FaultCollector(ProcessContext& context, Duration sample_period)
    : context_(context), accounting_(fault_count_in(context.process.resources()).value_or(0)) {
  try {
    sampler_ = context.sources.faults(context.process, {sample_period, context.starts_at_exec});
    if (sampler_->is_on(FaultGrade::Fine)) accounting_.note_fine_since(context_.sources.now());
  } catch (const Error& error) {
    context_.events.add(warning("faults_lack_stacks", error.what()));
  }
}

void FaultCollector::collect() {
  if (!sampler_) return;
  sampler_->drain([this](const FaultSample& sample) { add(sample); });
  limit_rates(context_.sources.now());
}

void FaultCollector::add(const FaultSample& sample) {
  if (sample.grade == FaultGrade::Fine) fine_.spend(1);
  if (sample.grade == FaultGrade::Coarse) coarse_.spend(1);
  if (accounting_.wants(sample.time, sample.grade)) {
    if (auto stack = context_.stacks.resolve(sample.time, sample.tid, sample.stack, StackOrigin::Running)) {
      accounting_.add(sample.time, sample.grade,
                      {context_.threads.identify(sample.time, sample.tid), 1, std::move(stack->frames),
                       stack->unwound.end});
    }
  }
  if (!sample.fills_buffer) return;
  accounting_.note_fine_gap(FaultGrade::Coarse);
  flooded_at_ = sample.time;
}

void FaultCollector::limit_rates(Timestamp now) {
  if (coarse_.update(now)) {
    sampler_->set_on(FaultGrade::Burst, !coarse_.is_open());
    sampler_->set_on(FaultGrade::Coarse, coarse_.is_open());
  }
  if (fine_.update(now)) sampler_->set_on(FaultGrade::Fine, fine_.is_open());
  if (sampler_->is_on(FaultGrade::Fine) && now - flooded_at_ > kCalmAfterFlood) {
    accounting_.note_fine_since(context_.sources.now());
  } else {
    accounting_.note_fine_gap(FaultGrade::Coarse);
  }
  if (sampler_->is_on(FaultGrade::Burst)) accounting_.note_fine_gap(FaultGrade::Burst);
}

void FaultCollector::move_to_cpus() {
  if (sampler_ && !std::exchange(has_moved_, true)) sampler_->move_to_cpus();
}

void FaultCollector::note_reading(const CounterReader::Reading& reading, Timestamp now, bool is_last) {
  collect();
  if (sampler_) sampler_->watch_active(reading.active);
  accounting_.settle(now, fault_count_in(reading.resources), is_last, context_.events);
}

}  // namespace rsvp
