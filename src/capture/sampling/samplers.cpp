#include "capture/sampling/samplers.h"

#include <fmt/core.h>
#include <poll.h>

#include "capture/session/perf_refused.h"
#include "model/warn.h"
#include "platform/clock.h"
#include "platform/system.h"

namespace rsvp {
namespace {

// The kernel reports lost records with the next one that it can write.
constexpr Duration kLossReportDelay = std::chrono::milliseconds(150);
// Without samples, the mappings are still read now and then, to notice an exec.
constexpr Duration kIdleLayoutInterval = std::chrono::milliseconds(100);
constexpr Duration kWatchAfterReplacement = std::chrono::seconds(1);
constexpr Duration kHurriedCollectInterval = std::chrono::milliseconds(8);

}  // namespace

Duration period_for(unsigned rate_hz) {
  const double detuning = rate_hz % 10 == 0 || rate_hz % 25 == 0 ? 1.003 : 1;
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(detuning / rate_hz));
}

Samplers::Samplers(const Process& process, Options options, EventBuffer& outbox, AddressSpace& address_space,
                   ThreadRegistry& registry)
    : process_(process),
      options_(options),
      outbox_(outbox),
      address_space_(address_space),
      registry_(registry),
      audit_(outbox),
      joiner_(process, address_space),
      period_(period_for(options.rate_hz)),
      clock_(process.describe().cores) {
  if (options.sampler == Sampler::Perf) {
    start_perf();
  } else if (const auto refusal = suspension_refusal(process)) {
    throw Error(fmt::format("cannot use {}: {}{}", suspender_name(), *refusal,
                            system_abilities().has_perf_events ? "; --sampler perf needs no ptrace" : ""));
  }
}

void Samplers::start_perf() {
  try {
    perf_ = KernelSampler::start(process_, {period_, options_.start_at_exec, options_.kernel_frames});
  } catch (const Error& refusal) {
    throw PerfRefused(refusal.what());
  }
}

void Samplers::start() {
  // A launched program's mappings all arrive as records.
  if (!perf_ || !options_.start_at_exec) address_space_.read_layout();
  if (!perf_) start_ptrace();
  publish();
}

void Samplers::start_ptrace() {
  if (!is_ptrace_allowed_) return;
  ptrace_ = std::make_unique<SuspendingSampler>(process_, address_space_.stack_plan(), registry_.own_stops(),
                                                period_);
}

void Samplers::change_clock() {
  const KernelSamplerOptions options{period_, false, options_.kernel_frames};
  std::unique_ptr<KernelSampler> next;
  try {
    next = (clock_.is_on_cpus() ? KernelSampler::start_on_cpus : KernelSampler::start)(process_, options);
  } catch (const Error&) {
    next = nullptr;
  }
  if (!next) return clock_.take_back();
  perf_covers_.end = monotonic_now();
  collect_from_perf();
  perf_covers_ = {perf_covers_.end, Timestamp::max()};
  perf_ = std::move(next);
}

void Samplers::set_ptrace_allowed(bool allowed) {
  if (perf_ || std::exchange(is_ptrace_allowed_, allowed) == allowed) return;
  if (allowed) {
    start_ptrace();
  } else if (ptrace_) {
    ptrace_->stop();
    collect_from_ptrace();
    ptrace_.reset();
  }
}

void Samplers::set_rate(unsigned rate_hz) {
  if (rate_hz == options_.rate_hz) return;
  collect();
  options_.rate_hz = rate_hz;
  options_.start_at_exec = false;
  period_ = period_for(rate_hz);
  if (ptrace_) ptrace_->set_period(period_);
  if (!perf_) return publish();

  // Inherited events keep the period they were born with, so all are opened anew.
  perf_.reset();
  clock_ = ClockChoice(process_.describe().cores);
  start_perf();
  start();
}

bool Samplers::wait(Duration timeout, std::vector<int> also_for) {
  also_for.push_back(process_.exit_descriptor());
  if (perf_) return perf_->wait(timeout, also_for);
  // Each replacement of code costs the samples between two readings, and one is seldom the last.
  const auto replaced_at = address_space_.code_replaced_at();
  const bool is_hurried = replaced_at && monotonic_now() - *replaced_at < kWatchAfterReplacement &&
                          timeout > kHurriedCollectInterval;
  if (is_hurried) timeout = kHurriedCollectInterval;
  std::vector<pollfd> polled;
  polled.reserve(also_for.size());
  for (const int descriptor : also_for) polled.push_back({.fd = descriptor, .events = POLLIN});
  return poll(polled.data(), polled.size(),
              static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(timeout).count())) == 0 &&
         !is_hurried;
}

void Samplers::collect() {
  if (perf_) {
    collect_from_perf();
  } else if (address_space_.is_layout_reading_due(monotonic_now())) {
    collect_from_ptrace();
  }
}

void Samplers::collect_from_ptrace() {
  collected_at_ = monotonic_now();
  const SuspendingSampler::Batch batch = ptrace_ ? ptrace_->take() : SuspendingSampler::Batch{};
  note_problems(batch);
  if (batch.samples.empty() && collected_at_ - address_space_.layout_read_at() < kIdleLayoutInterval) return;
  address_space_.between_layout_readings([&] {
    for (const SuspendedSample& sample : batch.samples) add_ptrace_sample(sample);
  });
}

void Samplers::collect_from_perf() {
  collected_at_ = monotonic_now();
  perf_->drain([this](const KernelRecord& record) {
    if (perf_covers_.contains(record.time)) handle(record);
  });
  joiner_.settle(collected_at_);
  if (std::exchange(lost_kernel_records_, false)) address_space_.read_layout();
}

Timestamp Samplers::collected_at() const {
  return std::min(collected_at_, joiner_.waiting_since().value_or(Timestamp::max()));
}

void Samplers::handle(const KernelRecord& record) {
  outbox_.set_time(record.time);
  if (const auto* stack = std::get_if<KernelRecord::Stack>(&record.what)) {
    add_perf_sample(record, *stack);
  } else if (const auto* mapped = std::get_if<KernelRecord::Mapped>(&record.what)) {
    address_space_.note_mapping(mapped->mapping);
  } else if (const auto* born = std::get_if<KernelRecord::Born>(&record.what)) {
    registry_.born(record.tid, born->parent);
  } else if (const auto* renamed = std::get_if<KernelRecord::Renamed>(&record.what)) {
    if (renamed->by_exec) {
      joiner_.flush();
      registry_.note_exec(record.tid);
      address_space_.note_exec();
    }
    registry_.identify(record.tid, {}, ThreadName{std::string(renamed->name), record.time});
  } else if (const auto* lost = std::get_if<KernelRecord::Lost>(&record.what)) {
    audit_.note_loss(record.time, lost->records, LossReason::KernelBuffer);
    lost_kernel_records_ = true;
  } else {
    registry_.ended(record.tid);
  }
}

void Samplers::add_perf_sample(const KernelRecord& record, const KernelRecord::Stack& stack) {
  const StackPiece piece{{stack.registers[kStackPointer]}, stack.bytes};
  auto found = address_space_.unwind_sample({record.time,
                                             registry_.identify(record.tid),
                                             period_,
                                             stack.registers,
                                             {&piece, 1},
                                             stack.kernel_frames});
  if (!found) return;
  audit_.note_sample(record.time, period_);
  // An empty copy means a fault on a new page of the stack, not a deep one.
  const std::optional<WalkState> cut = stack.bytes.empty() ? std::nullopt : found->unwound.cut;
  if (cut) perf_->lengthen_copy(record.tid, stack.bytes.size());
  joiner_.add(record.time, record.tid, std::move(found->sample), cut);
}

void Samplers::add_ptrace_sample(const SuspendedSample& sample) {
  if (sample.stop.broke_off_transfer) outbox_.add(warning("stop_broke_transfer"));
  std::vector<StackPiece> pieces;
  pieces.reserve(sample.stack.size());
  for (const SuspendedSample::Piece& piece : sample.stack) pieces.push_back({piece.begin, piece.bytes});
  outbox_.set_time(sample.time);
  const ThreadId thread = registry_.identify(sample.tid, sample.birth, sample.thread_name);
  const auto found =
      address_space_.unwind_sample({sample.time, thread, sample.weight, sample.stop.registers, pieces});
  if (!found) return;
  for (int copy = 0; copy < sample.count; ++copy) address_space_.add_sample(sample.time, found->sample);
  audit_.note_sample(sample.time, sample.weight * sample.count, sample.stop.in_system_call);

  const std::vector<StackExtent>& extents = found->unwound.extents;
  address_space_.stack_plan().learn(extents);
  // Each piece before the one that fell short was walked to its top.
  if (found->unwound.end == StackEnd::CopyTooShort && extents.size() < pieces.size()) {
    address_space_.stack_plan().was_too_short(pieces[extents.size()].begin,
                                              pieces[extents.size()].bytes.size());
  }
}

void Samplers::note_problems(const SuspendingSampler::Batch& batch) {
  if (batch.dropped > 0) audit_.note_loss(collected_at_, batch.dropped, LossReason::Backlog);
  const auto refusal = batch.refused ? suspension_refusal(process_) : std::nullopt;
  if (!refusal) return;
  outbox_.add(warning("suspension_refused", suspender_name(), *refusal));
}

void Samplers::note_reading(const CounterReader::Reading& reading, Timestamp now) {
  if (perf_) {
    // A thread that has just been born may be watched already, which only its record tells.
    if (!perf_->watches_all(reading.active)) collect_from_perf();
    if (clock_.update(now, reading.switches, options_.rate_hz)) change_clock();
    perf_->watch_active(reading.active, now);
  }
  address_space_.forget_unmapped_code(perf_ != nullptr);
  if (reading.resources) audit_.note_resources(now, *reading.resources);
  audit_.settle(collected_at_ - kLossReportDelay);
}

void Samplers::publish() {
  const Sampling sampling{.sampler = options_.sampler,
                          .rate_hz = options_.rate_hz,
                          .period = period_,
                          .includes_kernel_time = !perf_ || perf_->includes_kernel_time(),
                          .system = own_system(),
                          .abilities = perf_ ? abilities_of_perf(perf_->includes_kernel_time())
                                             : abilities_of_suspending(system_abilities().has_perf_events)};
  audit_.set_sampling(sampling);
  if (std::exchange(published_, sampling) != sampling) outbox_.add(SamplingChanged{sampling});
}

void Samplers::stop() {
  if (ptrace_) ptrace_->stop();
  if (perf_) {
    collect_from_perf();
    joiner_.finish();
  } else if (ptrace_) {
    collect_from_ptrace();
  }
  collected_at_ = Timestamp::max();
}

}  // namespace rsvp
