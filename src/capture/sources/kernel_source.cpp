#include "capture/sources/sources.h"
#include "platform/system.h"

namespace rsvp {
namespace {

// Samples by the kernel's clocks: with the tracer if there is one, and otherwise with perf events on threads.
class KernelSource final : public SampleSource {
 public:
  KernelSource(const ProcessSet& processes, const Budget& budget, const SampleOptions& options,
               std::shared_ptr<KernelTracer> tracer)
      : processes_(processes),
        budget_(budget),
        options_(options),
        has_tracer_(tracer),
        sampler_(std::move(tracer)) {
    if (!sampler_) open();
  }

  Sampling sampling() const override {
    return {.sampler = Sampler::Perf,
            .rate_hz = options_.rate_hz,
            .period = period_for(options_.rate_hz),
            .includes_kernel_time = sampler_->includes_kernel_time(),
            .system = own_system(),
            .abilities = abilities_of_perf(sampler_->includes_kernel_time(), has_tracer_),
            .rights = own_rights()};
  }

  Duration cost_per_switch() override { return sampler_->cost_per_switch(); }
  bool can_burst() const override { return sampler_->can_burst(); }
  void set_phase(SamplingPhase phase) override { sampler_->set_phase(phase); }

  void add(const Process& process, bool was_fork_reported) override {
    if (!was_fork_reported) sampler_->add(process);
  }

  void remove(Pid pid) override { sampler_->remove(pid); }

  void set_rate(unsigned rate_hz) override {
    options_.rate_hz = rate_hz;
    if (sampler_->set_period(period_for(rate_hz))) return;
    sampler_.reset();
    open();
  }

  bool wait(Duration timeout, std::span<const int> also_for) override {
    return sampler_->wait(timeout, also_for);
  }

  Timestamp drain(const Handle& handle, bool /*is_last*/) override { return sampler_->drain(handle); }

  void note_unwound(const Record& record, const Unwound& unwound) override {
    if (unwound.cut)
      sampler_->lengthen_copy(record.tid, std::get<Record::Sampled>(record.what).stack.bytes.size());
  }

  void note_active(std::span<const Tid> threads, const Handle& handle) override {
    // A new thread may have inherited events already, which only its record shows.
    if (!sampler_->watches_all(threads)) sampler_->drain(handle);
    sampler_->watch_active(threads, monotonic_now());
  }

 private:
  void open() {
    try {
      // Only the first events can wait for the exec.
      sampler_ = KernelSampler::start(processes_, budget_,
                                      {period_for(options_.rate_hz),
                                       std::exchange(options_.start_at_exec, false), options_.kernel_frames});
    } catch (const Error& refusal) {
      throw PerfRefused(refusal.what());
    }
  }

  const ProcessSet& processes_;
  Budget budget_;
  SampleOptions options_;
  bool has_tracer_;
  std::shared_ptr<KernelSampler> sampler_;
};

}  // namespace

std::unique_ptr<SampleSource> kernel_source(const ProcessSet& processes, const Budget& budget,
                                            const SampleOptions& options,
                                            std::shared_ptr<KernelTracer> tracer) {
  return std::make_unique<KernelSource>(processes, budget, options, std::move(tracer));
}

}  // namespace rsvp
