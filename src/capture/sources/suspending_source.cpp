#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <map>

#include "capture/sources/sources.h"
#include "capture/sources/suspended_process.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr Duration kHurriedDrainInterval = std::chrono::milliseconds(8);

// Each sampler is a thread that wakes at the sampling rate. With more processes than this, idle ones have
// none.
constexpr std::size_t kFewSuspendedProcesses = 4;

// Samples by ptrace or Mach. Neither reports forks or mappings, so the kernel is asked for those where it can
// be.
class SuspendingSource final : public SampleSource {
 public:
  SuspendingSource(const ProcessSet& processes, const Budget& budget, const SampleOptions& options,
                   std::shared_ptr<KernelTracer> tracer, StopLog& stops)
      : rate_hz_(options.rate_hz), stops_(stops), lifecycle_(std::move(tracer)) {
    if (const auto refusal = suspension_refusal(processes.any())) {
      throw Error(fmt::format("cannot use {}: {}{}", suspender_name(), *refusal,
                              system_abilities().has_perf_events ? "; --sampler perf needs no ptrace" : ""));
    }
    for (const auto& [pid, process] : processes.all()) processes_.try_emplace(pid, *process, stops_);
    try {
      if (!lifecycle_)
        lifecycle_ = KernelSampler::start(processes, budget, {.start_at_exec = options.start_at_exec});
    } catch (const Error& refusal) {
      lack_of_lifecycle_ =
          system_abilities().has_perf_events ? refusal.what() : "macOS reports no forks to rsvp";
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

  std::optional<std::string> lack_of_lifecycle() const override { return lack_of_lifecycle_; }

  void start() override { set_attached(true); }

  void add(const Process& process, bool was_fork_reported) override {
    processes_.try_emplace(process.pid(), process, stops_);
    if (lifecycle_ && !was_fork_reported) lifecycle_->add(process);
  }

  void remove(Pid pid) override {
    processes_.erase(pid);
    if (lifecycle_) lifecycle_->remove(pid);
  }

  void set_rate(unsigned rate_hz) override { rate_hz_ = rate_hz; }

  void set_attached(bool attached) override {
    is_attached_ = attached;
    update_samplers();
  }

  bool wait(Duration timeout, std::span<const int> also_for) override {
    if (lifecycle_) return lifecycle_->wait(timeout, also_for);
    const Timestamp now = monotonic_now();
    const bool is_hurried =
        timeout > kHurriedDrainInterval &&
        std::ranges::any_of(processes_, [now](const auto& entry) { return entry.second.is_hurried(now); });
    const auto limit =
        std::chrono::ceil<std::chrono::milliseconds>(is_hurried ? kHurriedDrainInterval : timeout);
    std::vector<pollfd> polled;
    polled.reserve(also_for.size());
    for (const int descriptor : also_for) polled.push_back({.fd = descriptor, .events = POLLIN});
    return poll(polled.data(), polled.size(), static_cast<int>(limit.count())) == 0 && !is_hurried;
  }

  Timestamp drain(const Handle& handle, bool is_last) override {
    Timestamp until = monotonic_now();
    if (lifecycle_) {
      drain_with_lifecycle(handle);
    } else {
      for (auto& [pid, process] : processes_)
        until = std::min(until, process.drain_with_code(handle, is_last));
    }
    update_samplers();
    return until;
  }

  void note_unwound(const Record& record, const Unwound& unwound) override {
    processes_.at(record.pid).note_unwound(unwound);
  }

  void note_active(std::span<const Tid> threads, const Handle& /*handle*/) override {
    if (lifecycle_) lifecycle_->watch_active(threads, monotonic_now());
  }

 private:
  void update_samplers() {
    const Timestamp now = monotonic_now();
    for (auto& [pid, process] : processes_) {
      const bool is_wanted = is_attached_ && process.is_alive() &&
                             (processes_.size() <= kFewSuspendedProcesses || process.is_active(now));
      process.set_period(is_wanted ? std::optional(period_for(rate_hz_)) : std::nullopt);
    }
  }

  void drain_with_lifecycle(const Handle& handle) {
    std::vector<std::pair<Pid, SuspendedSample>> samples;
    for (auto& [pid, process] : processes_) {
      const std::size_t before = samples.size();
      for (SuspendedSample& sample : process.take(handle)) samples.emplace_back(pid, std::move(sample));
      if (samples.size() > before) process.find_stacks();
    }
    std::ranges::stable_sort(samples, {}, [](const auto& entry) { return entry.second.time; });

    auto next = samples.begin();
    const auto hand_over_until = [&](Timestamp until) {
      for (; next != samples.end() && next->second.time <= until; ++next) {
        if (const auto process = processes_.find(next->first); process != processes_.end())
          process->second.hand_over(next->second, handle);
      }
    };
    lifecycle_->drain([&](const Record& record) {
      hand_over_until(record.time);
      handle(record);
    });
    hand_over_until(Timestamp::max());
  }

  unsigned rate_hz_;
  StopLog& stops_;
  std::shared_ptr<KernelSampler> lifecycle_;
  std::optional<std::string> lack_of_lifecycle_;
  bool is_attached_ = false;
  std::map<Pid, SuspendedProcess> processes_;
};

}  // namespace

std::unique_ptr<SampleSource> suspending_source(const ProcessSet& processes, const Budget& budget,
                                                const SampleOptions& options,
                                                std::shared_ptr<KernelTracer> tracer, StopLog& stops) {
  return std::make_unique<SuspendingSource>(processes, budget, options, std::move(tracer), stops);
}

}  // namespace rsvp
