#include "platform/linux/probes/uprobes.h"

#include <fmt/core.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "platform/clock.h"
#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

constexpr std::size_t kUprobeRingBytes = 256U << 10U;
// rsvp's exit waits for all of these to close.
constexpr std::size_t kMaxUprobeEvents = 24;
// A program whose threads come and go is better served by breakpoints.
constexpr std::size_t kMaxEndedUprobeThreads = 32;
constexpr std::size_t kMaxRetiredUprobeEvents = 2 * kMaxUprobeEvents;
// A retired uprobe still traps. Above this rate, that costs the target more than closing it would.
constexpr double kMaxRetiredHitsPerSecond = 5000;

}  // namespace

bool keeps_its_contents(const Process& process, const std::string& path) {
  return path.starts_with("/usr/") || path.starts_with("/lib/") || path.starts_with("/lib64/") ||
         path == process.describe().path;
}

std::optional<std::uint32_t> uprobe_event_type() {
  const std::string type = procfs::read("/sys/bus/event_source/devices/uprobe/type");
  if (type.empty()) return std::nullopt;
  return static_cast<std::uint32_t>(procfs::to_number(type));
}

std::string path_for_uprobes(const RegularFile& file) {
  return fmt::format("/proc/self/fd/{}", file.descriptor.get());
}

Uprobes::Uprobes(const Process& process) : process_(process) {
  if (procfs::has_own_capability(CAP_SYS_ADMIN)) event_type_ = uprobe_event_type();
}

std::size_t Uprobes::capacity() {
  if (!event_type_ || most_threads_ > kMaxUprobeEvents || threads_ended_ > kMaxEndedUprobeThreads ||
      retired_.size() > kMaxRetiredUprobeEvents)
    return 0;
  if (sites_.empty()) list_threads();  // otherwise they are being followed
  return kMaxUprobeEvents / std::max<std::size_t>(1, most_threads_);
}

std::vector<Tid> Uprobes::list_threads() {
  std::vector<Tid> threads = process_.threads();
  most_threads_ = std::max(most_threads_, threads.size());
  threads.resize(std::min(threads.size(), kMaxUprobeEvents));
  return threads;
}

bool Uprobes::place(const ProbeSite& site) {
  if (!site.mapping || !event_type_ || !keeps_its_contents(process_, site.mapping->path)) return false;
  auto file = process_.open_mapped_file(*site.mapping);
  if (!file) return false;
  const std::uint64_t offset = site.mapping->file_offset + (site.address - site.mapping->range.begin);
  const Site& added = sites_[site.address] = {std::move(*file), offset, site.stack_bytes};
  if (std::ranges::all_of(list_threads(), [&](Tid tid) { return open_on(tid, site.address, added); }))
    return true;
  // Root in a user namespace has the capability, but not the right.
  if (errno == EACCES || errno == EPERM) event_type_.reset();
  remove(site.address);
  return false;
}

// A thread that has ended is no failure.
bool Uprobes::open_on(Tid tid, Address address, const Site& site) {
  if (!threads_.contains(tid)) {
    perf_event_attr holder = perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    holder.exclude_kernel = holder.disabled = 1;
    auto ring = PerfRing::open(holder, tid, -1, kUprobeRingBytes);
    if (!ring) return errno == ESRCH;
    threads_[tid].ring = std::move(ring);
  }
  WatchedThread& thread = threads_[tid];
  if (thread.events.contains(address)) return true;

  const std::string path = path_for_uprobes(site.file);
  perf_event_attr attributes = perf_attributes(*event_type_, 0);
  attributes.uprobe_path = reinterpret_cast<std::uintptr_t>(path.c_str());
  attributes.probe_offset = site.file_offset;
  attributes.sample_period = 1;
  ask_for_user_stack(attributes, site.stack_bytes);
  Descriptor event = open_perf_event(attributes, tid, -1);
  if (!event) return errno == ESRCH;
  // The ring's thread may have ended, and another have its tid.
  if (ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, thread.ring->event().get()) == 0)
    thread.events[address] = std::move(event);
  return true;
}

void Uprobes::remove(Address address) {
  if (sites_.erase(address) == 0) return;
  for (auto& [tid, thread] : threads_) {
    if (auto event = thread.events.extract(address)) retire(std::move(event.mapped()));
  }
}

std::vector<Tid> Uprobes::ended_threads() const {
  std::vector<pollfd> states;
  states.reserve(threads_.size());
  for (const auto& [tid, thread] : threads_) states.push_back({.fd = thread.ring->event().get()});
  if (states.empty() || poll(states.data(), states.size(), 0) <= 0) return {};
  std::vector<Tid> ended;
  auto state = states.begin();
  for (const auto& [tid, thread] : threads_) {
    if ((state++->revents & POLLHUP) != 0) ended.push_back(tid);
  }
  return ended;
}

void Uprobes::follow_threads(const std::vector<Tid>& ended) {
  close_hot_retired();
  for (const Tid tid : ended) {
    for (auto& [address, event] : threads_[tid].events) retire(std::move(event));
    threads_.erase(tid);
    ++threads_ended_;
  }
  if (sites_.empty() || !event_type_) return;

  const std::vector<Tid> threads = list_threads();
  // Those over the limit are removed next, and the rest reach the new threads a round later.
  if (sites_.size() * threads.size() > kMaxUprobeEvents) return;
  for (const Tid tid : threads) {
    for (const auto& [address, site] : sites_) open_on(tid, address, site);
  }
}

// It goes on counting, but records nothing.
void Uprobes::retire(Descriptor event) {
  ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, -1L);  // the kernel compares all 64 bits
  const std::uint64_t hits = count_of_event(event);
  retired_.push_back({std::move(event), hits, monotonic_now()});
}

void Uprobes::close_hot_retired() {
  constexpr double kBurstHits = 100;
  const Timestamp now = monotonic_now();
  std::vector<Descriptor> hot;
  for (Retired& retired : retired_) {
    const std::uint64_t before = std::exchange(retired.hits, count_of_event(retired.event));
    const double seconds = to_seconds(now - std::exchange(retired.read_at, now));
    if (static_cast<double>(retired.hits - before) > kBurstHits + kMaxRetiredHitsPerSecond * seconds)
      hot.push_back(std::move(retired.event));
  }
  if (hot.empty()) return;
  std::erase_if(retired_, [](const Retired& retired) { return !retired.event; });
  std::erase_if(closing_,
                [](const auto& job) { return job.wait_for(Duration{}) == std::future_status::ready; });
  closing_.push_back(std::async(std::launch::async, [events = std::move(hot)]() mutable { events.clear(); }));
}

std::vector<PerfRing*> Uprobes::rings() const {
  std::vector<PerfRing*> rings;
  rings.reserve(threads_.size());
  for (const auto& [tid, thread] : threads_) rings.push_back(thread.ring.get());
  return rings;
}

}  // namespace rsvp
