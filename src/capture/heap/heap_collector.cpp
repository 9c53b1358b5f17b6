#include "capture/heap/heap_collector.h"

#include <algorithm>
#include <cmath>

#include "model/warn.h"

namespace rsvp {
namespace {

// The interval doubles with every so many sampled blocks that are held. So a small heap is seen almost block
// by block, and a hundred gigabytes take some 70,000.
constexpr double kFinestHeapInterval = 128;
constexpr double kBlocksPerDoubling = 4096;
constexpr double kCoarsestHeapInterval = 1 << 30;

// A short run needs many samples a second, and a long one can do with few.
constexpr double kFirstHeapRate = 20'000;
constexpr double kLastingHeapRate = 1000;
constexpr double kHeapRateTimesAge = 60'000;

// The probes may cost a tenth of the target's time, and this much more over a busy moment.
constexpr int kTimePerProbeCost = 10;
constexpr Duration kMostExcessCost = std::chrono::milliseconds(100);

constexpr Duration kHeapFiguresInterval = std::chrono::seconds(1);

// More than any address space holds, so it is from a damaged record.
constexpr std::uint64_t kImpossibleBlockSize = std::uint64_t{1} << 48U;

}  // namespace

HeapCollector::HeapCollector(SessionContext& session, std::shared_ptr<PreloadedSampler> sampler)
    : session_(session), sampler_(std::move(sampler)) {
  if (!sampler_) coverage_.load_probes();
  set_pace(started_at_);
  publish(started_at_, false);
}

void HeapCollector::advance(Timestamp until) {
  if (until > taken_at_) take_records();
  for (; !records_.empty() && records_.front().time <= until; records_.pop_front()) handle(records_.front());
}

void HeapCollector::take_records() {
  taken_at_ = session_.sources.now();
  std::vector<HeapRecord> taken;
  std::uint64_t lost = sampler_ ? sampler_->take(taken) : 0;
  if (HeapProbes* probes = coverage_.probes()) {
    lost += probes->take(taken);
    for (HeapRecord& record : taken) {
      if (!record.stack.empty()) record.script = probes->take_script(record);
    }
  }
  std::ranges::move(taken, std::back_inserter(records_));
  if (lost > 0) note_missed_calls();
}

void HeapCollector::note_missed_calls() {
  if (!std::exchange(has_missed_calls_, true)) session_.events.add(warning("heap_calls_missed"));
}

void HeapCollector::handle(const HeapRecord& record) {
  if (record.size >= kImpossibleBlockSize || record.moved_to.size() >= kImpossibleBlockSize) return;
  if (record.kind == HeapRecord::Kind::Started) {
    release_all(record.pid, record.time);
    return coverage_.note_sampler_started(record.pid);
  }
  ProcessContext* process = session_.find(record.pid);
  if (process == nullptr) {
    note_missed_calls();
  } else if (record.kind == HeapRecord::Kind::Freed) {
    ledger_of(record.pid).free(record);
  } else if (record.kind == HeapRecord::Kind::Unmapped) {
    ledger_of(record.pid).unmap(record);
  } else if (record.size > 0 && (record.kind == HeapRecord::Kind::Allocated ||
                                 !coverage_.is_inside_allocator(record.pid, record.caller))) {
    // One from just before the bursts began would never be seen to end.
    const bool is_stale =
        watch_.is_in_bursts && coverage_.is_probed(record.pid) && record.address != Address{};
    if (!is_stale) ledger_of(record.pid).allocate(record, locate(*process, record));
  }
}

// The stack ends with the function that called the allocator.
BlockAllocated HeapCollector::locate(ProcessContext& process, const HeapRecord& record) {
  BlockAllocated block{.thread = process.threads.identify(record.time, record.tid),
                       .stack = {kNoStackLocation}};
  if (!process.address_space.can_unwind(record.time)) return block;
  auto resolved = record.stack.empty()
                      ? std::nullopt
                      : process.stacks.resolve(
                            record.time, record.tid,
                            {.registers = record.registers, .bytes = record.stack, .script = &record.script},
                            StackOrigin::Running);
  const CodeSite* caller = process.address_space.code().site_at(CodeAddress::return_address(record.caller));
  if (caller == nullptr) return block;
  block.stack = {caller->location};
  block.end = StackEnd::CopyTooShort;
  if (!resolved) return block;

  // JIT code's locations have been dated by now, so the frame is looked for as the unwinder found it.
  const std::vector<UnwoundFrame>& frames = resolved->unwound.frames;
  const auto found = std::ranges::find(frames, caller->location, &UnwoundFrame::location);
  if (found == frames.end()) return block;
  block.stack = std::move(resolved->frames);
  block.stack.resize(block.stack.size() - static_cast<std::size_t>(found - frames.begin()));
  block.end = resolved->end;
  return block;
}

BlockLedger& HeapCollector::ledger_of(Pid pid) {
  return ledgers_.try_emplace(pid, next_block_, session_.events).first->second;
}

void HeapCollector::release_all(Pid pid, Timestamp time) {
  const auto ledger = ledgers_.extract(pid);
  if (!ledger) return;
  for (const BlockId block : ledger.mapped().take_all()) session_.events.add(time, BlockFreed{block, true});
}

// Where execs are only polled, they are noticed too late, and the sampler's own start stands for them.
void HeapCollector::note_exec(Pid pid, Timestamp time) {
  if (!session_.has_lifecycle) return;
  release_all(pid, time);
  coverage_.note_exec(pid, time);
}

void HeapCollector::end_round(Duration cpu_time) {
  const Timestamp now = session_.sources.now();
  set_pace(now);
  const double cost = count_probe_cost(now, cpu_time);
  if (!watch_.is_in_bursts && excess_cost_ > kMostExcessCost) keep_to_bursts(now, cost);
  publish(now, false);
}

void HeapCollector::set_pace(Timestamp now) {
  std::size_t held = 0;
  for (const auto& [pid, ledger] : ledgers_) held += ledger.size();
  const double interval = kFinestHeapInterval * std::exp2(static_cast<double>(held) / kBlocksPerDoubling);
  const double rate = kHeapRateTimesAge / std::max(to_seconds(now - started_at_), 1.0);
  const HeapPace pace{static_cast<std::uint64_t>(std::min(interval, kCoarsestHeapInterval)),
                      static_cast<unsigned>(std::clamp(rate, kLastingHeapRate, kFirstHeapRate))};
  if (sampler_) sampler_->set_pace(pace);
  if (HeapProbes* probes = coverage_.probes()) probes->set_pace(pace);
}

// The target's time is that of one core, or of all that it keeps busy.
double HeapCollector::count_probe_cost(Timestamp now, Duration cpu_time) {
  const Duration time =
      std::max({now - std::exchange(weighed_at_, now),
                cpu_time - std::exchange(cpu_time_, cpu_time).value_or(cpu_time), Duration(1)});
  if (coverage_.probes() == nullptr) return 0;
  const Duration cost = coverage_.probes()->cost() - watch_.probe_cost;
  watch_.probe_cost += cost;
  watch_.target_time += time;
  excess_cost_ = std::max(excess_cost_ + cost - time / kTimePerProbeCost, Duration{});
  return std::min(1.0, to_seconds(cost) / to_seconds(time));
}

void HeapCollector::keep_to_bursts(Timestamp now, double cost) {
  coverage_.probes()->keep_to_bursts();
  watch_.is_in_bursts = true;
  for (const auto& [pid, process] : session_.by_pid) {
    if (coverage_.is_probed(pid)) release_all(pid, now);
  }
  session_.events.add(warning("heap_in_bursts", std::lround(100 * cost)));
}

void HeapCollector::publish(Timestamp now, bool is_last) {
  watch_.has_sampler = sampler_ != nullptr;
  watch_.has_probes = coverage_.probes() != nullptr;
  watch_.began_late = coverage_.has_probed_late();
  watch_.has_gaps = has_missed_calls_ || coverage_.has_gaps();
  watch_.sampler_bytes = sampler_ ? sampler_->resident_bytes() : 0;

  const auto facts = [](const HeapWatch& watch) {
    return std::tuple(watch.has_probes, watch.began_late, watch.is_in_bursts, watch.has_gaps);
  };
  if (published_ && facts(*published_) == facts(watch_) && !is_last &&
      now - published_at_ < kHeapFiguresInterval)
    return;
  if (std::exchange(published_, watch_) != watch_) session_.events.add(now, HeapWatchChanged{watch_});
  published_at_ = now;
}

void HeapCollector::remove(const ProcessContext& process, Timestamp ended_at) {
  coverage_.remove(process);
  release_all(process.process.pid(), ended_at + Duration(1));
  publish(ended_at, false);
}

void HeapCollector::finish() {
  const Timestamp now = session_.sources.now();
  count_probe_cost(now, cpu_time_.value_or(Duration{}));
  publish(now, true);
}

}  // namespace rsvp
