#include "capture/threads/tree_usage.h"

#include <algorithm>
#include <utility>

namespace rsvp {
namespace {

using UsageCounts = std::array<std::int64_t, 14>;
constexpr std::size_t kCpuTimeCount = 0;
constexpr std::size_t kUserTimeCount = 1;
constexpr std::size_t kMinorFaultCount = 3;
constexpr std::size_t kFirstIoCount = 5;
constexpr std::size_t kIoCounts = 6;

// Visits each of the figures that only grow, with its place in the counts.
template <class Visit>
void for_each_count(Resources& resources, Visit visit) {
  const auto visit_all = [&](std::size_t first, auto&... figures) { (visit(first++, figures), ...); };
  visit_all(0, resources.cpu_time, resources.user_time, resources.system_time, resources.minor_faults,
            resources.page_ins);
  if (auto& io = resources.io) {
    visit_all(kFirstIoCount, io->disk_read_bytes, io->disk_written_bytes, io->read_bytes, io->written_bytes,
              io->read_calls, io->write_calls);
  }
  constexpr std::size_t kNext = kFirstIoCount + kIoCounts;
  if (resources.copy_on_write_faults) visit(kNext, *resources.copy_on_write_faults);
  if (auto& calls = resources.system_calls; calls && calls->mach_calls)
    visit_all(kNext + 1, calls->calls, *calls->mach_calls);
}

UsageCounts counts_in(Resources resources) {
  UsageCounts counts{};
  for_each_count(resources, [&]<class Figure>(std::size_t place, Figure figure) {
    if constexpr (std::same_as<Figure, Duration>) {
      counts.at(place) = figure.count();
    } else {
      counts.at(place) = static_cast<std::int64_t>(figure);
    }
  });
  return counts;
}

Resources with_counts(Resources resources, const UsageCounts& counts) {
  for_each_count(resources, [&]<class Figure>(std::size_t place, Figure& figure) {
    figure = static_cast<Figure>(counts.at(place));
  });
  return resources;
}

template <class Combine>
UsageCounts combined(UsageCounts first, const UsageCounts& second, Combine combine) {
  std::ranges::transform(first, second, first.begin(), combine);
  return first;
}

UsageCounts sum_of(const UsageCounts& first, const UsageCounts& second) {
  return combined(first, second, std::plus{});
}

UsageCounts greater_of(const UsageCounts& first, const UsageCounts& second) {
  return combined(first, second, [](std::int64_t a, std::int64_t b) { return std::max(a, b); });
}

}  // namespace

void TreeUsage::add(ProcessId id, ProcessId parent, bool created_during_run) {
  processes_[id] = {.parent = parent, .needs_baseline = !created_during_run};
  has_several_ = has_several_ || id != kRootProcess;
}

void TreeUsage::note_reading(ProcessId id, Resources own, const Resources& ended_children) {
  Entry& process = processes_.at(id);
  // A process that has just exited still has its times, but no memory, and hides its I/O from its owner.
  if (own.resident_bytes == 0 && process.last) own.resident_bytes = process.last->resident_bytes;
  if (!own.io && process.last) own.io = process.last->io;
  process.last = own;
  process.read = counts_in(own);
  process.sampled = {};
  if (counts_children_) process.waited_for = greater_of(process.waited_for, counts_in(ended_children));
  if (id == kRootProcess) form_ = own;
  if (!std::exchange(process.needs_baseline, false)) return;
  process.waited_for_before = process.waited_for;
  settled_ =
      combined(settled_, id == kRootProcess ? process.waited_for : with_children(process), std::minus{});
}

void TreeUsage::note_ended_thread(ProcessId id, Resources used) {
  Entry& process = processes_.at(id);
  process.of_ended_threads = sum_of(process.of_ended_threads, counts_in(used));
}

void TreeUsage::note_exit(ProcessId id, bool has_last_counters) {
  Entry& process = processes_.at(id);
  process.has_exited = true;
  process.is_estimated = !has_last_counters;
}

TreeUsage::Counts TreeUsage::own_counts(const Entry& process) {
  Counts read = process.read;
  // A parent that ignores SIGCHLD waits for none, and nothing is added to its counters.
  if (process.waited_for[kMinorFaultCount] > process.waited_for_before[kMinorFaultCount]) {
    for (std::size_t place = kFirstIoCount; place < kFirstIoCount + kIoCounts; ++place)
      read.at(place) -= process.of_removed_children.at(place) + process.of_exited_children.at(place);
  }
  if (process.is_estimated) {
    read[kCpuTimeCount] += process.sampled.count();
    read[kUserTimeCount] += process.sampled.count();
  }
  return greater_of(read, process.of_ended_threads);
}

TreeUsage::Counts TreeUsage::with_children(const Entry& process) {
  const Counts known =
      sum_of(process.waited_for_before, sum_of(process.of_removed_children, process.of_exited_children));
  return sum_of(own_counts(process), greater_of(process.waited_for, known));
}

TreeUsage::Entry* TreeUsage::parent_of(ProcessId id, const Entry& process) {
  const auto parent =
      process.parent < id && counts_children_ ? processes_.find(process.parent) : processes_.end();
  return parent == processes_.end() ? nullptr : &parent->second;
}

Resources TreeUsage::totals() {
  Counts sum = settled_;
  std::uint64_t resident_bytes = 0;
  std::uint32_t threads = 0;
  for (auto& [id, process] : processes_) process.of_exited_children = {};
  for (const auto& [id, process] : processes_) {
    Entry* parent = process.has_exited ? parent_of(id, process) : nullptr;
    Counts& into = parent != nullptr ? parent->of_exited_children : sum;
    into = sum_of(into, with_children(process));
    has_several_ =
        has_several_ || process.waited_for[kCpuTimeCount] > process.waited_for_before[kCpuTimeCount];
    if (process.has_exited || !process.last) continue;
    resident_bytes += process.last->resident_bytes;
    threads += process.last->threads;
  }
  if (resident_bytes > 0) form_.resident_bytes = resident_bytes;
  form_.threads = threads;
  return with_counts(form_, published_ = greater_of(published_, sum));
}

Resources TreeUsage::own(ProcessId id) {
  Entry& process = processes_.at(id);
  process.published = greater_of(process.published, own_counts(process));
  const bool knows_io = process.of_ended_threads != Counts{};
  return with_counts(
      process.last.value_or(Resources{.io = knows_io ? std::optional(IoCounters{}) : std::nullopt}),
      process.published);
}

void TreeUsage::remove(ProcessId id) {
  const auto removed = processes_.extract(id);
  Entry& process = removed.mapped();
  process.of_exited_children = {};  // those pass on by themselves
  Entry* parent = parent_of(id, process);
  Counts& into = parent != nullptr ? parent->of_removed_children : settled_;
  into = sum_of(into, with_children(process));
  if (parent != nullptr) parent->of_exited_children = {};
}

}  // namespace rsvp
