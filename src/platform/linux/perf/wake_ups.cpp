#include "platform/linux/perf/wake_ups.h"

#include <algorithm>

#include "platform/clock.h"
#include "platform/linux/perf/thread_filter.h"

namespace rsvp {
namespace {

constexpr std::size_t kUnrelatedRecordsWorthAFilter = 500;
constexpr Duration kLeastFilterLife = std::chrono::milliseconds(100);
constexpr Duration kPacketDelivery = std::chrono::microseconds(200);
// In a tracepoint's common_flags.
constexpr std::uint64_t kInHardInterrupt = 0x08 | 0x40;
constexpr std::uint64_t kInSoftInterrupt = 0x10;

}  // namespace

WakeUps::WakeUps(const CpuRings& rings, const Tracepoint& waking)
    : rings_(rings),
      attributes_(waking.attributes()),
      id_(waking.id()),
      type_(waking.field("common_type")),
      flags_(waking.field("common_flags")),
      wakee_(waking.field("pid")),
      is_in_outermost_namespace_(is_in_outermost_pid_namespace()) {
  // A waker may be gone before it can be asked for its name.
  attributes_.comm = attributes_.comm_exec = 1;
}

std::unique_ptr<WakeUps> WakeUps::start(const Process& process, const CpuRings& rings,
                                        const Descriptor& tracefs) {
  std::unique_ptr<WakeUps> wake_ups(new WakeUps(rings, Tracepoint(tracefs, "sched/sched_waking")));
  wake_ups->set_threads(process.threads());
  errno = ENOENT;
  return wake_ups->id_ != 0 && wake_ups->open() ? std::move(wake_ups) : nullptr;
}

// A filter cannot be changed, so new events take over. While both exist, wake-ups come twice.
bool WakeUps::open() {
  ThreadFilter filter("pid", [this] { return std::vector(threads_.begin(), threads_.end()); });
  opened_at_ = monotonic_now();
  auto events = EventSet::open(rings_, attributes_, Tid{-1}, is_in_outermost_namespace_ ? filter.text() : "");
  if (!events) return false;
  events_ = std::move(events);
  filter_ = std::move(filter);
  unrelated_records_ = 0;
  misses_a_thread_ = false;
  return true;
}

void WakeUps::refresh(Timestamp drained_until) {
  // A drain can end between a packet and its wake-up.
  std::erase_if(last_packet_,
                [&](const auto& sent) { return drained_until - sent.second >= kPacketDelivery; });
  if (!is_in_outermost_namespace_) return;
  if (misses_a_thread_ ||
      (unrelated_records_ > kUnrelatedRecordsWorthAFilter && monotonic_now() - opened_at_ > kLeastFilterLife))
    open();
}

void WakeUps::set_enabled(bool enabled) {
  attributes_.disabled = enabled ? 0 : 1;
  events_->set_enabled(enabled);
}

void WakeUps::set_threads(const std::vector<Tid>& threads) {
  for (const Tid tid : threads) add_thread(tid);
  threads_ = {threads.begin(), threads.end()};
  std::erase_if(by_outer_tid_, [this](const auto& entry) { return !threads_.contains(entry.second); });
}

void WakeUps::add_thread(Tid tid) {
  if (threads_.insert(tid).second && filter_ && filter_->may_miss(tid)) misses_a_thread_ = true;
}

void WakeUps::remove_thread(Tid tid) {
  threads_.erase(tid);
  std::erase_if(by_outer_tid_, [tid](const auto& entry) { return entry.second == tid; });
}

void WakeUps::note_outer_tid(Tid tid, Tid outer) {
  if (!is_in_outermost_namespace_) by_outer_tid_[outer] = tid;
}

std::optional<SwitchRecord> WakeUps::decode(const PerfRecord& sample, std::span<const std::byte> data) {
  Tid wakee = Tid::at(wakee_.read(data));
  if (!is_in_outermost_namespace_) {
    const auto known = by_outer_tid_.find(wakee);
    wakee = known == by_outer_tid_.end() ? Tid{} : known->second;
  }
  if (!threads_.contains(wakee)) {
    ++unrelated_records_;
    return std::nullopt;
  }
  const std::uint64_t flags = flags_.read(data);
  const auto packet = last_packet_.find(sample.tid);
  const bool delivers_own_packet =
      packet != last_packet_.end() && sample.time - packet->second < kPacketDelivery;
  if ((flags & kInHardInterrupt) != 0 || ((flags & kInSoftInterrupt) != 0 && !delivers_own_packet))
    return SwitchRecord{sample.time, wakee, SwitchRecord::Kind::Woken};
  // A process that has been reaped no longer has a pid or tid.
  return SwitchRecord{sample.time, wakee, SwitchRecord::Kind::Woken, Tid{std::max(0, sample.tid.value)},
                      Pid{std::max(0, sample.pid.value)}};
}

}  // namespace rsvp
