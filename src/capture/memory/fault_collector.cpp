#include "capture/memory/fault_collector.h"

#include "base/error.h"
#include "model/warn.h"

namespace rsvp {
namespace {

// Each change of grade can miscount by a coarse period, so a burst stays with one grade until it is over.
constexpr Duration kCalmAfterFlood = std::chrono::milliseconds(70);

std::uint64_t fault_count_in(const Resources& resources) {
  return resources.minor_faults + resources.page_ins;
}

}  // namespace

FaultCollector::FaultCollector(SessionContext& session, Duration sample_period, const Resources& resources)
    : session_(session), accounting_(fault_count_in(resources)), sample_period_(sample_period) {
  if (!session.has_tracer) start(session.starts_at_exec);
}

void FaultCollector::stop() {
  collect();
  sampler_.reset();
  accounting_.note_fine_gap(FaultGrade::Fine);
}

void FaultCollector::start(bool start_at_exec) {
  rates_ = {};
  try {
    sampler_ = session_.sources.faults(session_.processes, {sample_period_, start_at_exec});
    if (sampler_->is_on(FaultGrade::Fine)) accounting_.note_fine_since(session_.sources.now());
  } catch (const Error& error) {
    session_.events.add(warning("faults_lack_stacks", error.what()));
  }
}

void FaultCollector::collect() {
  if (!sampler_) return;
  sampler_->drain([this](const FaultSample& sample) { add(sample); });
  limit_rates(session_.sources.now());
}

void FaultCollector::add(const FaultSample& sample) {
  if (sample.grade == FaultGrade::Fine) rates_.fine.spend(1);
  if (sample.grade == FaultGrade::Coarse) rates_.coarse.spend(1);
  if (ProcessContext* process = session_.find(sample.pid);
      process != nullptr && accounting_.wants(sample.time, sample.grade))
    enter(*process, sample.time, sample.tid, sample.grade, sample.stack);
  if (!sample.fills_buffer) return;
  accounting_.note_fine_gap(FaultGrade::Coarse);
  flooded_at_ = sample.time;
}

void FaultCollector::add(ProcessContext& process, const Record& record, const Record::Faulted& faulted) {
  if (faulted.grade != FaultGrade::Fine) accounting_.note_fine_gap(faulted.grade);
  enter(process, record.time, record.tid, faulted.grade, faulted.stack);
}

void FaultCollector::enter(ProcessContext& process, Timestamp time, Tid tid, FaultGrade grade,
                           const RawStack& raw) {
  auto stack = process.stacks.resolve(time, tid, raw, StackOrigin::Running);
  if (stack)
    accounting_.add(time, grade,
                    {process.threads.identify(time, tid), 1, std::move(stack->frames), stack->end});
}

void FaultCollector::limit_rates(Timestamp now) {
  if (rates_.coarse.update(now)) {
    sampler_->set_on(FaultGrade::Burst, !rates_.coarse.is_open());
    sampler_->set_on(FaultGrade::Coarse, rates_.coarse.is_open());
  }
  if (rates_.fine.update(now)) sampler_->set_on(FaultGrade::Fine, rates_.fine.is_open());
  if (sampler_->is_on(FaultGrade::Fine) && now - flooded_at_ > kCalmAfterFlood) {
    accounting_.note_fine_since(session_.sources.now());
  } else {
    accounting_.note_fine_gap(FaultGrade::Coarse);
  }
  if (sampler_->is_on(FaultGrade::Burst)) accounting_.note_fine_gap(FaultGrade::Burst);
}

void FaultCollector::note_reading(std::span<const Tid> active, const Resources& totals, Timestamp now,
                                  bool is_last) {
  if (sampler_) sampler_->watch_active(active);
  accounting_.settle(now, fault_count_in(totals), is_last, session_.events);
}

}  // namespace rsvp
