#include "platform/linux/bpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <exception>
#include <random>
#include <utility>

#include "base/error.h"
#include "platform/linux/bpf/socket_records.h"

namespace rsvp {

// The build generates it from program/capture.bpf.c.
std::span<const unsigned char> compiled_capture_programs();

namespace {

constexpr std::size_t kMiB = 1U << 20U;

}  // namespace

struct BpfRings::Reading {
  const Handle* handle = nullptr;
  std::exception_ptr failure;

  // An exception must not pass through libbpf.
  static int take(void* self, void* bytes, std::size_t size) {
    Reading& reading = *static_cast<Reading*>(self);
    try {
      return (*reading.handle)({static_cast<const std::byte*>(bytes), size}) ? 0 : -1;
    } catch (...) {
      reading.failure = std::current_exception();
      return -1;
    }
  }
};

BpfRings::BpfRings(const std::vector<int>& descriptors)
    : reading_(std::make_shared<Reading>()),
      rings_(ring_buffer__new(descriptors.front(), Reading::take, reading_.get(), nullptr),
             ring_buffer__free) {
  if (!rings_) refuse_bpf(errno);
  for (const int descriptor : std::span(descriptors).subspan(1)) {
    if (ring_buffer__add(rings_.get(), descriptor, Reading::take, reading_.get()) != 0) refuse_bpf(errno);
  }
}

void BpfRings::read(const Handle& handle) {
  reading_->handle = &handle;
  ring_buffer__consume(rings_.get());
  if (reading_->failure) std::rethrow_exception(std::exchange(reading_->failure, {}));
}

BpfPrograms::BpfPrograms(const std::vector<int>& cpus, bool small_rings)
    : socket_programs_(socket_programs()), object_(open_bpf_object(compiled_capture_programs())) {
  const UnlimitedLockedMemory unlimited;
  const auto stream_bytes = static_cast<__u32>(
      small_rings ? std::clamp(std::bit_ceil(cpus.size() * kMiB / 4), 2 * kMiB, 8 * kMiB)
                  : std::clamp(std::bit_ceil(cpus.size() * 2 * kMiB), 8 * kMiB, 64 * kMiB));
  const auto switch_bytes =
      static_cast<__u32>(small_rings ? std::clamp(std::bit_floor(4 * kMiB / cpus.size()), kMiB / 8, kMiB / 2)
                                     : std::clamp(std::bit_floor(32 * kMiB / cpus.size()), kMiB / 4, kMiB));
  for (std::size_t i = 0; i < cpus.size(); ++i) {
    switch_rings_.emplace_back(bpf_map_create(BPF_MAP_TYPE_RINGBUF, "switches", 0, 0, switch_bytes, nullptr));
    if (!switch_rings_.back()) unlimited.refuse(errno);
  }

  const int possible_cpus = libbpf_num_possible_cpus();
  if (possible_cpus <= 0) throw Error("BPF needs /sys/devices/system/cpu/possible: mount sysfs");
  // A kernel may lack the functions or the protocols that the programs for sockets need.
  while (!load(stream_bytes, possible_cpus)) {
    if (std::exchange(socket_programs_, {}).empty()) unlimited.refuse(errno);
    object_ = open_bpf_object(compiled_capture_programs());
  }

  // A CPU that comes online later shares the first one's ring. One call sets all, since each waits for RCU.
  std::vector<int> keys;
  std::vector<int> rings;
  for (int cpu = 0; cpu < possible_cpus; ++cpu) {
    const auto online = std::ranges::find(cpus, cpu);
    keys.push_back(cpu);
    rings.push_back(
        switch_rings_[online == cpus.end() ? 0 : static_cast<std::size_t>(online - cpus.begin())].get());
  }
  auto count = static_cast<__u32>(keys.size());
  if (bpf_map_update_batch(map("switch_rings"), keys.data(), rings.data(), &count, nullptr) != 0) {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (bpf_map_update_elem(map("switch_rings"), &keys[i], &rings[i], BPF_ANY) != 0) refuse_bpf(errno);
    }
  }

  globals_ = map_globals<BpfGlobals>(map(".bss"));
  globals_->stream_ring_bytes = stream_bytes;
  globals_->switch_ring_bytes = switch_bytes;
  std::random_device random;
  globals_->salt = std::uniform_int_distribution<__u64>()(random);
}

bool BpfPrograms::load(__u32 stream_bytes, int possible_cpus) {
  for (const char* name : all_socket_programs())
    bpf_program__set_autoload(bpf_object__find_program_by_name(object_.get(), name), false);
  for (const char* name : socket_programs_)
    bpf_program__set_autoload(bpf_object__find_program_by_name(object_.get(), name), true);
  bpf_map* ring_of_cpu = bpf_object__find_map_by_name(object_.get(), "switch_rings");
  bpf_map__set_inner_map_fd(ring_of_cpu, switch_rings_.front().get());
  bpf_map__set_max_entries(ring_of_cpu, static_cast<__u32>(possible_cpus));
  bpf_map__set_max_entries(bpf_object__find_map_by_name(object_.get(), "stream"), stream_bytes);
  return bpf_object__load(object_.get()) == 0;
}

int BpfPrograms::program(const char* name) const {
  return bpf_program__fd(bpf_object__find_program_by_name(object_.get(), name));
}

int BpfPrograms::map(const char* name) const {
  return bpf_object__find_map_fd_by_name(object_.get(), name);
}

std::vector<int> BpfPrograms::switch_rings() const {
  std::vector<int> descriptors(switch_rings_.size());
  std::ranges::transform(switch_rings_, descriptors.begin(), &Descriptor::get);
  return descriptors;
}

BpfLink BpfPrograms::attach(const char* name) const {
  return {bpf_program__attach(bpf_object__find_program_by_name(object_.get(), name)), bpf_link__destroy};
}

BpfCpu BpfPrograms::sum_over_cpus() const {
  std::vector<BpfCpu> cpus(static_cast<std::size_t>(libbpf_num_possible_cpus()));
  const __u32 only = 0;
  bpf_map_lookup_elem(map("cpus"), &only, cpus.data());
  BpfCpu sum{};
  for (const BpfCpu& cpu : cpus) {
    sum.all_system_calls += cpu.all_system_calls;
    sum.system_calls += cpu.system_calls;
    sum.received_bytes += cpu.received_bytes;
    sum.sent_bytes += cpu.sent_bytes;
  }
  return sum;
}

}  // namespace rsvp
