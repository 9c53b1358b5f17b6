#include "capture/sources/suspended_process.h"

#include "model/warn.h"
#include "platform/system.h"

namespace rsvp {
namespace {

// Without samples, the mappings are still read now and then, to notice an exec.
constexpr Duration kIdleLayoutInterval = std::chrono::milliseconds(100);
constexpr Duration kWatchAfterReplacement = std::chrono::seconds(1);
constexpr Duration kStaysActive = std::chrono::seconds(1);

}  // namespace

void SuspendedProcess::set_period(std::optional<Duration> period) {
  const bool was_sampling = std::exchange(is_sampling_, period.has_value());
  if (period && was_sampling) {
    sampler_->set_period(*period);
  } else if (period) {
    if (!sampler_) code_ = read_code();
    sampler_ = std::make_unique<SuspendingSampler>(process_, plan_, stops_, *period);
  } else if (was_sampling) {
    sampler_->stop();
  }
}

bool SuspendedProcess::is_active(Timestamp now) {
  const auto used = process_.cpu_time();
  if (std::exchange(cpu_time_, used) != used) active_at_ = now;
  return used && now - active_at_ < kStaysActive;
}

std::vector<SuspendedSample> SuspendedProcess::take(const SampleSource::Handle& handle) {
  SuspendingSampler::Batch batch = sampler_ ? sampler_->take() : SuspendingSampler::Batch{};
  if (batch.dropped > 0)
    handle({monotonic_now(), process_.pid(), {}, Record::Lost{batch.dropped, LossReason::Backlog}});
  if (const auto refusal = batch.refused ? suspension_refusal(process_) : std::nullopt)
    handle({{}, process_.pid(), {}, warning("suspension_refused", suspender_name(), *refusal)});
  return std::move(batch.samples);
}

void SuspendedProcess::hand_over(const SuspendedSample& sample, const SampleSource::Handle& handle) {
  const auto send = [&](decltype(Record::what) what) {
    handle({sample.time, process_.pid(), sample.tid, std::move(what), sample.generation});
  };
  if (sample.stop.broke_off_transfer) send(warning("stop_broke_transfer"));
  send(Record::Renamed{.name = sample.thread_name.text, .read_at = sample.thread_name.as_of});

  pieces_.clear();
  for (const SuspendedSample::Piece& piece : sample.stack) pieces_.push_back({piece.begin, piece.bytes});
  const RawStack stack{sample.stop.registers, pieces_.front().bytes, {}, std::span(pieces_).subspan(1), {},
                       &sample.script};
  send(Record::Sampled{stack, sample.weight, sample.count, sample.stop.in_system_call});
}

void SuspendedProcess::note_unwound(const Unwound& unwound) {
  plan_.learn(unwound.extents);
  // Each piece before the one that fell short was walked to its top.
  if (const std::size_t piece = unwound.extents.size();
      unwound.end == StackEnd::CopyTooShort && piece < pieces_.size())
    plan_.was_too_short(pieces_[piece].begin, pieces_[piece].bytes.size());
}

Timestamp SuspendedProcess::drain_with_code(const SampleSource::Handle& handle, bool is_last) {
  if (!sampler_) return monotonic_now();
  if (!std::exchange(has_sent_code_, true)) send_code(code_, handle);
  if (!is_last && !layouts_.is_due()) return drained_at_;
  drained_at_ = monotonic_now();
  const std::vector<SuspendedSample> samples = take(handle);
  if (samples.empty() && (!is_sampling_ || drained_at_ - layouts_.read_at() < kIdleLayoutInterval))
    return drained_at_;

  std::vector<CodeMapping> code = read_code();
  const bool has_changed = !code.empty() && code != code_;
  if (has_changed && has_replaced_code(code_, code)) hurried_until_ = drained_at_ + kWatchAfterReplacement;
  send_code(has_changed ? mappings_between(code_, code) : std::vector<CodeMapping>{}, handle);
  for (const SuspendedSample& sample : samples) hand_over(sample, handle);
  if (has_changed) send_code(code_ = std::move(code), handle);
  return drained_at_;
}

void SuspendedProcess::find_stacks() {
  if (layouts_.is_due()) read_code();
}

std::vector<CodeMapping> SuspendedProcess::read_code() {
  MemoryLayout layout = layouts_.read();
  if (!layout.code.empty()) plan_.set_writable_ends(std::move(layout.writable_ends));
  return std::move(layout.code);
}

void SuspendedProcess::send_code(const std::vector<CodeMapping>& code,
                                 const SampleSource::Handle& handle) const {
  handle({layouts_.read_at(), process_.pid(), {}, Record::Remapped{code}});
}

}  // namespace rsvp
