

#include "capture/sources/clock_choice.h"
#include "capture/sources/sources.h"
#include "platform/system.h"

namespace rsvp {
namespace {

// Samples by the threads' perf clocks, or by the CPUs' while that is less work for the machine.
class PerfSource final : public SampleSource {
 public:
  PerfSource(const Process& process, const Budget& budget, const SampleOptions& options)
      : process_(process), budget_(budget), options_(options) {
    open();
  }

  Sampling sampling() const override {
    return {.sampler = Sampler::Perf,
            .rate_hz = options_.rate_hz,
            .period = period_for(options_.rate_hz),
            .includes_kernel_time = perf_->includes_kernel_time(),
            .system = own_system(),
            .abilities = abilities_of_perf(perf_->includes_kernel_time()),
            .rights = own_rights()};
  }

  bool reports_each_mapping() const override { return true; }

  // Inherited events keep the period that they were created with, so all are reopened.
  void set_rate(unsigned rate_hz) override {
    options_.rate_hz = rate_hz;
    perf_.reset();
    clock_ = ClockChoice(process_.describe().cores);
    open();
  }

  bool wait(Duration timeout, std::span<const int> also_for) override {
    return perf_->wait(timeout, also_for);
  }

  Timestamp drain(const Handle& handle, bool /*is_last*/) override {
    const Timestamp now = monotonic_now();
    perf_->drain([&](const Record& record) {
      if (covered_.contains(record.time)) handle(record);
    });
    return now;
  }

  void note_unwound(const Record& record, const Unwound& unwound) override {
    if (unwound.cut)
      perf_->lengthen_copy(record.tid, std::get<Record::Sampled>(record.what).stack.bytes.size());
  }

  void note_active(std::span<const Tid> threads, std::uint64_t switches, const Handle& handle) override {
    const Timestamp now = monotonic_now();
    // A new thread may have inherited events already, which only its record shows.
    if (!perf_->watches_all(threads)) drain(handle, false);
    if (clock_.update(now, switches, options_.rate_hz)) change_clock(handle);
    perf_->watch_active(threads, now);
  }

  bool is_on_cpus() const override { return clock_.is_on_cpus(); }

 private:
  // Only the first events can wait for the exec.
  KernelSamplerOptions next_options() {
    return {period_for(options_.rate_hz), std::exchange(options_.start_at_exec, false),
            options_.kernel_frames};
  }

  void open() {
    try {
      perf_ = KernelSampler::start(process_, budget_, next_options());
    } catch (const Error& refusal) {
      throw PerfRefused(refusal.what());
    }
  }

  // While one sampler takes over from another, both run. Each moment is taken from just one.
  void change_clock(const Handle& handle) {
    std::unique_ptr<KernelSampler> next;
    try {
      next = (clock_.is_on_cpus() ? KernelSampler::start_on_cpus : KernelSampler::start)(process_, budget_,
                                                                                         next_options());
    } catch (const Error&) {
      next = nullptr;
    }
    if (!next) return clock_.take_back();
    covered_.end = monotonic_now();
    drain(handle, false);
    covered_ = {covered_.end, Timestamp::max()};
    perf_ = std::move(next);
  }

  const Process& process_;
  Budget budget_;
  SampleOptions options_;
  ClockChoice clock_{process_.describe().cores};
  std::unique_ptr<KernelSampler> perf_;
  Range<Timestamp> covered_{{}, Timestamp::max()};
};

}  // namespace

std::unique_ptr<SampleSource> perf_source(const Process& process, const Budget& budget,
                                          const SampleOptions& options) {
  return std::make_unique<PerfSource>(process, budget, options);
}

}  // namespace rsvp
