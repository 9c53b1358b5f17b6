
#include <poll.h>

#include "base/error.h"
#include "capture/sources/layout_reader.h"
#include "capture/sources/sources.h"
#include "capture/sources/suspending_sampler.h"
#include "model/warn.h"
#include "platform/system.h"

namespace rsvp {
namespace {

// Without samples, the mappings are still read now and then, to notice an exec.
constexpr Duration kIdleLayoutInterval = std::chrono::milliseconds(100);
// Replaced code loses the samples between two readings and tends to recur, so drains speed up after it.
constexpr Duration kWatchAfterReplacement = std::chrono::seconds(1);
constexpr Duration kHurriedDrainInterval = std::chrono::milliseconds(8);

// Samples by ptrace or Mach. Neither reports changes to the code, so each batch of samples lies between two
// readings of the mappings, and is unwound with what those agree on:
//
//   reading A | samples | reading B   becomes   Remapped(A and B), samples, Remapped(B)
class SuspendingSource final : public SampleSource {
 public:
  SuspendingSource(const Process& process, unsigned rate_hz, StopLog& stops)
      : process_(process), rate_hz_(rate_hz), stops_(stops) {
    if (const auto refusal = suspension_refusal(process)) {
      throw Error(fmt::format("cannot use {}: {}{}", suspender_name(), *refusal,
                              system_abilities().has_perf_events ? "; --sampler perf needs no ptrace" : ""));
    }
  }

  Sampling sampling() const override {
    return {.sampler = Sampler::Suspending,
            .rate_hz = rate_hz_,
            .period = period_for(rate_hz_),
            .system = own_system(),
            .abilities = abilities_of_suspending(system_abilities().has_perf_events),
            .rights = own_rights()};
  }

  bool reports_each_mapping() const override { return false; }

  void start(const Handle& handle) override {
    code_ = read_code();
    send_code(code_, handle);
    set_attached(true);
  }

  void set_rate(unsigned rate_hz) override {
    rate_hz_ = rate_hz;
    if (sampler_) sampler_->set_period(period_for(rate_hz));
  }

  void set_attached(bool attached) override {
    if (attached) {
      sampler_ = std::make_unique<SuspendingSampler>(process_, plan_, stops_, period_for(rate_hz_));
    } else if (sampler_) {
      sampler_->stop();
    }
  }

  bool wait(Duration timeout, std::span<const int> also_for) override {
    const bool is_hurried = monotonic_now() < hurried_until_ && timeout > kHurriedDrainInterval;
    const auto limit =
        std::chrono::ceil<std::chrono::milliseconds>(is_hurried ? kHurriedDrainInterval : timeout);
    std::vector<pollfd> polled;
    polled.reserve(also_for.size());
    for (const int descriptor : also_for) polled.push_back({.fd = descriptor, .events = POLLIN});
    return poll(polled.data(), polled.size(), static_cast<int>(limit.count())) == 0 && !is_hurried;
  }

  Timestamp drain(const Handle& handle, bool is_last) override {
    if (!is_last && !layouts_.is_due()) return drained_at_;
    drained_at_ = monotonic_now();
    const auto send = [&](decltype(Record::what) what) {
      handle({drained_at_, process_.pid(), {}, std::move(what)});
    };
    const SuspendingSampler::Batch batch = sampler_ ? sampler_->take() : SuspendingSampler::Batch{};
    if (batch.dropped > 0) send(Record::Lost{batch.dropped, LossReason::Backlog});
    if (const auto refusal = batch.refused ? suspension_refusal(process_) : std::nullopt)
      send(warning("suspension_refused", suspender_name(), *refusal));
    if (batch.samples.empty() && drained_at_ - layouts_.read_at() < kIdleLayoutInterval) return drained_at_;

    std::vector<CodeMapping> code = read_code();
    const bool has_changed = !code.empty() && code != code_;
    if (has_changed && has_replaced_code(code_, code)) hurried_until_ = drained_at_ + kWatchAfterReplacement;
    send_code(has_changed ? mappings_between(code_, code) : std::vector<CodeMapping>{}, handle);
    for (const SuspendedSample& sample : batch.samples) hand_over(sample, handle);
    if (has_changed) send_code(code_ = std::move(code), handle);
    return drained_at_;
  }

  void note_unwound(const Record& /*record*/, const Unwound& unwound) override {
    plan_.learn(unwound.extents);
    // Each piece before the one that fell short was walked to its top.
    if (const std::size_t piece = unwound.extents.size();
        unwound.end == StackEnd::CopyTooShort && piece < pieces_.size())
      plan_.was_too_short(pieces_[piece].begin, pieces_[piece].bytes.size());
  }

 private:
  std::vector<CodeMapping> read_code() {
    MemoryLayout layout = layouts_.read();
    if (!layout.code.empty()) plan_.set_writable_ends(std::move(layout.writable_ends));
    return std::move(layout.code);
  }

  void send_code(const std::vector<CodeMapping>& code, const Handle& handle) const {
    handle({layouts_.read_at(), process_.pid(), {}, Record::Remapped{code}});
  }

  void hand_over(const SuspendedSample& sample, const Handle& handle) {
    const auto send = [&](decltype(Record::what) what) {
      handle({sample.time, process_.pid(), sample.tid, std::move(what), sample.generation});
    };
    if (sample.stop.broke_off_transfer) send(warning("stop_broke_transfer"));
    send(Record::Renamed{.name = sample.thread_name.text, .read_at = sample.thread_name.as_of});
    pieces_.clear();
    for (const SuspendedSample::Piece& piece : sample.stack) pieces_.push_back({piece.begin, piece.bytes});
    const RawStack stack{sample.stop.registers, pieces_.front().bytes, {}, std::span(pieces_).subspan(1)};
    send(Record::Sampled{stack, sample.weight, sample.count, sample.stop.in_system_call});
  }

  const Process& process_;
  unsigned rate_hz_;
  StopLog& stops_;
  Clock clock_;
  LayoutReader layouts_{process_, clock_};
  std::vector<CodeMapping> code_;  // as last read
  Timestamp drained_at_;
  Timestamp hurried_until_;
  std::vector<StackPiece> pieces_;  // of the sample that is being handled
  StackPlan plan_;
  std::unique_ptr<SuspendingSampler> sampler_;
};

}  // namespace

std::unique_ptr<SampleSource> suspending_source(const Process& process, unsigned rate_hz, StopLog& stops) {
  return std::make_unique<SuspendingSource>(process, rate_hz, stops);
}

}  // namespace rsvp
