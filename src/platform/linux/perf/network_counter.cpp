#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "platform/clock.h"
#include "platform/linux/perf/duty_cycle.h"
#include "platform/linux/perf/event_sets.h"
#include "platform/linux/perf/perf_plan.h"
#include "platform/linux/perf/thread_filter.h"
#include "platform/linux/perf/tracefs.h"
#include "platform/sources/counters.h"

namespace rsvp {
namespace {

constexpr std::size_t kSocketRingBytes = 256U << 10U;
constexpr std::size_t kSmallestSocketRingBytes = 16U << 10U;
constexpr std::uint64_t kUnrelatedCallsWorthAFilter = 200;

class TracedNetworkCounter final : public NetworkCounter {
 public:
  TracedNetworkCounter(const Process& process, const Budget& budget, const Descriptor& tracefs)
      : process_(process),
        budget_(budget),
        directions_{Direction(Tracepoint(tracefs, "sock/sock_recv_length")),
                    Direction(Tracepoint(tracefs, "sock/sock_send_length"))} {}

  bool open() {
    if (std::ranges::any_of(directions_,
                            [](const Direction& direction) { return direction.tracepoint.id() == 0; }))
      return false;
    rings_ = CpuRings::open(kSocketRingBytes, kSmallestSocketRingBytes);
    if (!rings_) return false;
    return (is_in_outermost_pid_namespace() && open_on_cpus()) || open_on_threads();
  }

  NetworkCounters read(Timestamp now) override {
    const double seconds = to_seconds(now - std::exchange(read_at_, now));
    bool is_estimated = true;
    if (duty_.is_off()) {
      for (Direction& direction : directions_)
        direction.bytes += static_cast<std::uint64_t>(direction.bytes_per_second * seconds);
      if (duty_.skip_reading()) set_enabled(true);
    } else {
      is_estimated = !count(seconds);
    }
    return {directions_[0].bytes, directions_[1].bytes, is_estimated};
  }

 private:
  // Receiving or sending.
  struct Direction {
    explicit Direction(Tracepoint point)
        : tracepoint(std::move(point)), id(tracepoint.id()), length(tracepoint.field("ret")) {}

    Tracepoint tracepoint;
    std::uint64_t id;
    TraceField length;
    std::vector<EventSet> event_sets;
    DuplicateFilter duplicates;
    std::uint64_t hits_accounted = 0;
    std::uint64_t bytes = 0;
    double bytes_per_second = 0;
  };

  // Of one direction, since the last reading.
  struct Batch {
    std::uint64_t hits = 0;  // of the events since they were opened, recorded or not
    std::uint64_t records = 0;
    std::uint64_t own_records = 0;
    std::uint64_t bytes = 0;
  };

  static std::string call_filter() {
    return fmt::format("(family == {} || family == {}) && ret > 0 && !(flags & {})", int{AF_INET},
                       int{AF_INET6}, int{MSG_PEEK});
  }

  // Preferred, since a tracepoint event on a thread slows each of its context switches.
  bool open_on_cpus() {
    ThreadFilter threads("common_pid", [this] { return process_.threads(); });
    const std::string filter = fmt::format("{} && ({})", call_filter(), threads.text());
    std::vector<EventSet> fresh;
    for (const Direction& direction : directions_) {
      perf_event_attr attributes = direction.tracepoint.attributes();
      attributes.disabled = 1;
      auto events = EventSet::open(rings_, attributes, Tid{-1}, filter);
      if (!events) return false;
      fresh.push_back(std::move(*events));
    }
    for (std::size_t i = 0; i < directions_.size(); ++i) {
      for (const EventSet& old : directions_[i].event_sets) old.set_enabled(false);
      fresh[i].set_enabled(true);
      directions_[i].event_sets.clear();
      directions_[i].event_sets.push_back(std::move(fresh[i]));
      directions_[i].hits_accounted = 0;
    }
    filter_ = std::move(threads);
    unrelated_records_ = 0;
    return true;
  }

  bool open_on_threads() {
    const std::size_t event_sets =
        share_beside_sampling(budget_).descriptors / 4 / directions_.size() / budget_.cpus;
    return std::ranges::all_of(directions_, [&](Direction& direction) {
      direction.event_sets =
          open_event_sets(process_, rings_, direction.tracepoint.attributes(), event_sets, call_filter());
      return !direction.event_sets.empty();
    });
  }

  static std::uint64_t hits_of(const Direction& direction) {
    std::uint64_t hits = 0;
    for (const EventSet& event_set : direction.event_sets) {
      for (const Descriptor& event : event_set.events()) hits += count_of_event(event);
    }
    return hits;
  }

  // False if a full ring dropped some calls. They are assumed to be like those that it kept.
  bool count(double seconds) {
    std::array<Batch, 2> batches;
    bool was_full = false;
    for (PerfRing* ring : rings_.all()) {
      ring->load_head();
      was_full = was_full || ring->was_full();
    }
    for (std::size_t i = 0; was_full && i < directions_.size(); ++i)
      batches[i].hits = hits_of(directions_[i]);
    for (PerfRing* ring : rings_.all()) drain(*ring, batches);

    std::uint64_t own_calls = 0;
    bool is_exact = true;
    for (std::size_t i = 0; i < directions_.size(); ++i) {
      Direction& direction = directions_[i];
      Batch& batch = batches[i];
      direction.hits_accounted += batch.records;
      unrelated_records_ += batch.records - batch.own_records;
      if (batch.hits > direction.hits_accounted) {
        const std::uint64_t missing = batch.hits - std::exchange(direction.hits_accounted, batch.hits);
        const double scale =
            1 + static_cast<double>(missing) / std::max(1.0, static_cast<double>(batch.records));
        batch.bytes = static_cast<std::uint64_t>(static_cast<double>(batch.bytes) * scale);
        batch.own_records = static_cast<std::uint64_t>(static_cast<double>(batch.own_records) * scale);
        is_exact = false;
      }
      direction.bytes += batch.bytes;
      direction.bytes_per_second = DutyCycle::rate_of(static_cast<double>(batch.bytes), seconds);
      direction.duplicates.limit();
      own_calls += batch.own_records;
    }
    if (filter_ && (unrelated_records_ > kUnrelatedCallsWorthAFilter || filter_->has_wrapped()))
      open_on_cpus();
    pause_if_busy(DutyCycle::rate_of(static_cast<double>(own_calls), seconds));
    return is_exact;
  }

  void drain(PerfRing& ring, std::array<Batch, 2>& batches) {
    for (auto raw = ring.next(); raw; raw = ring.next()) {
      if (raw->type != PERF_RECORD_SAMPLE) continue;
      PerfFields fields(raw->body);
      const auto data = take_trace_data(fields);
      const std::size_t i = type_.read(data) == directions_[0].id ? 0 : 1;
      ++batches[i].records;
      if (raw->pid != process_.pid() || (!filter_ && !directions_[i].duplicates.is_first(*raw, ring)))
        continue;
      ++batches[i].own_records;
      batches[i].bytes += directions_[i].length.read(data);
    }
  }

  // It takes two busy readings in a row, so that a single burst is not extrapolated over a pause.
  void pause_if_busy(double calls_per_second) {
    const double steady = std::min(calls_per_second, std::exchange(last_calls_per_second_, calls_per_second));
    if (duty_.note_rate(steady)) set_enabled(false);
  }

  void set_enabled(bool enabled) const {
    for (const Direction& direction : directions_) {
      for (const EventSet& event_set : direction.event_sets) event_set.set_enabled(enabled);
    }
  }

  const Process& process_;
  Budget budget_;
  CpuRings rings_;
  std::array<Direction, 2> directions_;
  TraceField type_ = directions_[0].tracepoint.field("common_type");
  std::optional<ThreadFilter> filter_;  // none if the events are on the threads
  std::uint64_t unrelated_records_ = 0;
  Timestamp read_at_ = monotonic_now();
  double last_calls_per_second_ = 0;
  DutyCycle duty_{25'000, 10};
};

}  // namespace

std::unique_ptr<NetworkCounter> NetworkCounter::start(const Process& process, const Budget& budget) {
  auto counter = std::make_unique<TracedNetworkCounter>(process, budget, open_tracefs());
  return counter->open() ? std::move(counter) : nullptr;
}

}  // namespace rsvp
