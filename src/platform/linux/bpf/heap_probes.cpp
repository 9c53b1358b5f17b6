#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <list>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>

#include "platform/clock.h"
#include "platform/linux/bpf/bpf_record.h"
#include "platform/linux/bpf/loading.h"
#include "platform/linux/bpf/program/heap_shared.h"
#include "platform/linux/bpf/programs.h"
#include "platform/linux/bpf/script_records.h"
#include "platform/linux/bpf/uprobe_links.h"
#include "platform/linux/cpu_abi.h"
#include "platform/linux/probes/uprobes.h"
#include "platform/signals.h"
#include "platform/sources/heap_sources.h"
#include "platform/system.h"

namespace rsvp {

// The build generates it from program/heap.bpf.c.
std::span<const unsigned char> compiled_heap_programs();

// For timing traps. The kernel emulates one of its two instructions, and single-steps the other.
extern "C" [[gnu::visibility("hidden")]] void rsvp_two_instructions();
#ifdef __aarch64__
asm(".pushsection .text\n.p2align 2\nrsvp_two_instructions: mov x9, x9\nret\n.popsection");
#else
asm(".pushsection .text\nrsvp_two_instructions: nop\nret\n.popsection");
#endif

namespace {

static_assert(static_cast<int>(AllocatorCall::Mremap) == BpfMremap &&
              static_cast<int>(HeapRecord::Kind::Unmapped) == BpfRangeUnmapped);

constexpr __u32 kHeapRingBytes = 32U << 20U;
// Short enough to fit into the spare time of a frame.
constexpr Duration kHeapBurst = std::chrono::milliseconds(3);
constexpr Duration kShortestBurstPeriod = std::chrono::milliseconds(100);
constexpr int kBurstPeriodPerCost = 25;

HeapRecord to_heap_record(std::span<const std::byte> bytes) {
  const auto& raw = *reinterpret_cast<const BpfHeapRecord*>(bytes.data());
  HeapRecord record{.kind = static_cast<HeapRecord::Kind>(raw.header.kind),
                    .order = raw.header.time,
                    .time = by_own_clock(raw.header.time),
                    .pid = {raw.header.pid},
                    .tid = {raw.header.tid},
                    .address = {raw.address},
                    .size = raw.size,
                    .moved_to = {{raw.moved_to}, {raw.moved_to + raw.moved_size}},
                    .caller = {without_signature(raw.caller)}};
  if (raw.size < raw.interval)
    record.chance = static_cast<double>(raw.size) / static_cast<double>(raw.interval);
  if (raw.burst_weight != 0) record.chance *= 256 / static_cast<double>(raw.burst_weight);
  if (bytes.size() == sizeof raw) return record;

  // A page that could not be read is zeros, which is what one that was never touched holds.
  const auto& stack = *reinterpret_cast<const BpfStack*>(&raw + 1);
  user_regs_struct registers{};
  std::memcpy(&registers, stack.registers, sizeof registers);
  record.registers = registers_from(registers);
  const auto copied = bytes.subspan(sizeof raw + sizeof stack, stack.stack_bytes);
  record.stack.assign(copied.begin(), copied.end());
  return record;
}

// Removing a uprobe blocks for tens of milliseconds, so a thread of its own does that, and runs the bursts.
class BpfHeapProbes final : public HeapProbes {
 public:
  BpfHeapProbes() {
    globals_->pid_namespace = own_pid_namespace();
    globals_->ring_bytes = kHeapRingBytes;
    globals_->counts_until = ~0ULL;
    const Process self(Pid{getpid()});
    const Address first{reinterpret_cast<std::uintptr_t>(&rsvp_two_instructions)};
    const Duration of_first = time_traps(self, first);
    std::tie(emulated_cost_, stepped_cost_) =
        std::minmax({of_first, time_traps(self, first + kInstructionAlignment) - of_first});
    remove(self.pid());
    worker_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
  }
  BpfHeapProbes(const BpfHeapProbes&) = delete;
  BpfHeapProbes& operator=(const BpfHeapProbes&) = delete;
  ~BpfHeapProbes() override {
    worker_ = {};
    for (Group& group : groups_) retired_.push_back(std::move(group.link));
    close_at_once(std::move(retired_));
  }

  void set_pace(HeapPace pace) override {
    globals_->sampling.least_interval = pace.least_interval;
    globals_->sampling.price = 1'000'000'000 / pace.most_samples_a_second;
  }

  std::uint64_t take(std::vector<HeapRecord>& into) override {
    const Timestamp until = monotonic_now();
    scripts_.forget_old();
    ring_.read([&](std::span<const std::byte> bytes) {
      return scripts_.add(bytes) || into.emplace_back(to_heap_record(bytes)).time <= until;
    });
    return std::atomic_ref(globals_->lost).exchange(0);
  }

  void set_python(Pid pid, const std::optional<PythonRuntime>& runtime) override {
    set_python_in_map(map("pythons"), pid, runtime);
  }

  ScriptStack take_script(const HeapRecord& record) override {
    return scripts_.take(record.order, record.tid);
  }

  // The probes that end blocks go in first, so that no block can be sampled and then freed unseen.
  void add(const Process& process, const CodeMapping& mapping, std::vector<AllocatorSite> sites) override {
    if (sites.front().call != AllocatorCall::PreloadedSample && !keeps_its_contents(process, mapping.path))
      throw Error(fmt::format("{} is outside the system's folders, where a probe is not safe", mapping.path));
    auto opened = process.open_mapped_file(mapping);
    if (!opened) throw Error(fmt::format("{} cannot be opened", mapping.path));
    const auto file = std::make_shared<const RegularFile>(std::move(*opened));
    std::ranges::stable_sort(sites, std::greater{}, &AllocatorSite::call);

    const std::scoped_lock lock(mutex_);
    const std::size_t per_link = uprobes_per_link();
    if (groups_.size() + (sites.size() - 1) / per_link >= kMostUprobeLinks)
      throw Error("too many processes have probes already");
    for (std::size_t i = 0; i < sites.size(); i += per_link) {
      Group& group =
          groups_.emplace_back(Group{process.pid(), file, mapping.file_offset - mapping.range.begin.value});
      for (const AllocatorSite& site : std::span(sites).subspan(i, std::min(per_link, sites.size() - i))) {
        group.sites.push_back(site);
        write_site(group.pid, site);
      }
      if (!is_in_bursts_ && !arm(group))
        throw Error(fmt::format("the kernel refuses a probe in {} ({})", mapping.path, std::strerror(errno)));
    }
  }

  void remove(Pid pid) override {
    const std::scoped_lock lock(mutex_);
    const std::size_t removed = std::erase_if(groups_, [&](Group& group) {
      if (group.pid != pid) return false;
      for (const AllocatorSite& site : group.sites) {
        const BpfSiteKey key{site.address.value, pid.value};
        bpf_map_delete_elem(sites_, &key);
      }
      retired_.push_back(std::move(group.link));
      return true;
    });
    if (removed > 0) forget_blocks_of(pid);
    changed_.notify_one();
  }

  Duration cost() const override {
    std::vector<__u64> times(static_cast<std::size_t>(libbpf_num_possible_cpus()));
    const __u32 only = 0;
    bpf_map_lookup_elem(map("trap_time"), &only, times.data());
    return Duration(std::accumulate(times.begin(), times.end(), std::uint64_t{0}));
  }

  void keep_to_bursts() override {
    const std::scoped_lock lock(mutex_);
    globals_->counts_until = 0;
    is_in_bursts_ = true;
    changed_.notify_one();
  }

 private:
  // The sites that one link covers.
  struct Group {
    Pid pid;
    std::shared_ptr<const RegularFile> file;
    std::uint64_t offset_from_address = 0;
    std::vector<AllocatorSite> sites;
    Descriptor link;
  };

  static BpfObject load_object() {
    BpfObject object = open_bpf_object(compiled_heap_programs());
    bpf_map__set_max_entries(bpf_object__find_map_by_name(object.get(), "ring"), kHeapRingBytes);
    prepare_for_uprobes(bpf_object__find_program_by_name(object.get(), "on_allocator"));
    const UnlimitedLockedMemory unlimited;
    if (bpf_object__load(object.get()) != 0) unlimited.refuse(errno);
    return object;
  }

  int map(const char* name) const { return bpf_object__find_map_fd_by_name(object_.get(), name); }

  void write_site(Pid pid, const AllocatorSite& site) const {
    const BpfSiteKey key{site.address.value, pid.value};
    const BpfSite value{static_cast<__u64>(site.call),
                        static_cast<__u64>((site.is_emulated ? emulated_cost_ : stepped_cost_).count())};
    bpf_map_update_elem(sites_, &key, &value, BPF_ANY);
  }

  void forget_blocks_of(Pid pid) const {
    std::vector<BpfSiteKey> keys(BpfMostBlocks);
    std::vector<__u8> values(keys.size());
    auto count = static_cast<__u32>(keys.size());
    BpfSiteKey next{};
    bpf_map_lookup_batch(map("blocks"), nullptr, &next, keys.data(), values.data(), &count, nullptr);
    for (const BpfSiteKey& key : std::span(keys).first(count)) {
      if (key.pid == pid.value) bpf_map_delete_elem(map("blocks"), &key);
    }
  }

  bool arm(Group& group) const {
    std::vector<std::uint64_t> offsets;
    for (const AllocatorSite& site : group.sites) {
      if (!is_in_bursts_ || site.call < AllocatorCall::Free)
        offsets.push_back(site.address.value + group.offset_from_address);
    }
    if (!offsets.empty()) group.link = link_uprobes(program_, group.pid, *group.file, offsets);
    return static_cast<bool>(group.link);
  }

  // Adds a probe there, and returns how long a call now takes. The BPF program does what it does at a free.
  Duration time_traps(const Process& self, Address address) {
    for (const CodeMapping& mapping : self.memory_layout().code) {
      if (mapping.range.contains(address)) add(self, mapping, {{address, AllocatorCall::Free}});
    }
    constexpr int kCalls = 50;
    std::array<Duration, 9> rounds{};
    for (Duration& round : rounds) {
      const Timestamp begin = monotonic_now();
      for (int call = 0; call < kCalls; ++call) rsvp_two_instructions();
      round = monotonic_now() - begin;
    }
    std::ranges::sort(rounds);
    return rounds[rounds.size() / 2] / kCalls;
  }

  // A probe that nothing reaches costs nothing, and stays in place between bursts.
  void retire_links_that_were_hit() {
    for (Group& group : groups_) {
      bool was_hit = false;
      for (const AllocatorSite& site : group.sites) {
        const BpfSiteKey key{site.address.value, group.pid.value};
        if (BpfSite value{};
            !group.link || bpf_map_lookup_elem(sites_, &key, &value) != 0 || value.was_hit == 0)
          continue;
        was_hit = true;
        write_site(group.pid, site);
      }
      if (was_hit) retired_.push_back(std::move(group.link));
    }
  }

  void work(const std::stop_token& stop) {
    name_own_thread("rsvp-heap");
    wake_own_thread_promptly();
    std::minstd_rand random(std::random_device{}());
    std::unique_lock lock(mutex_);
    const auto close_retired = [&] {
      if (is_in_bursts_) retire_links_that_were_hit();
      std::vector<Descriptor> links = std::exchange(retired_, {});
      lock.unlock();
      close_at_once(std::move(links));
      lock.lock();
    };
    while (changed_.wait(lock, stop, [this] { return is_in_bursts_ || !retired_.empty(); }) && !is_in_bursts_)
      close_retired();

    for (Timestamp last = monotonic_now(), next = last + kShortestBurstPeriod; !stop.stop_requested();) {
      close_retired();
      if (changed_.wait_for(lock, stop, std::min(next - monotonic_now(), kShortestBurstPeriod),
                            [] { return false; });
          monotonic_now() < next)
        continue;
      // If Ctrl-Z stopped rsvp now, the burst would last until it went on.
      const JobStopDelay until_the_burst_is_over;
      next = monotonic_now() + kShortestBurstPeriod;
      if (JobStopDelay::stop_is_waiting()) continue;
      const Duration cost_before = cost() + Clock().cpu_time();
      for (Group& group : groups_) {
        if (!group.link) arm(group);
      }
      const Timestamp begin = monotonic_now();
      globals_->burst_weight = static_cast<__u64>(256 * (begin - std::exchange(last, begin)) / kHeapBurst);
      globals_->counts_since = static_cast<__u64>((begin - by_own_clock(0)).count());
      globals_->counts_until = globals_->counts_since + static_cast<__u64>(kHeapBurst.count());
      changed_.wait_for(lock, stop, kHeapBurst, [] { return false; });
      close_retired();
      // At random, so as not to lock in step with frames.
      const Duration period =
          std::max(kShortestBurstPeriod, kBurstPeriodPerCost * (cost() + Clock().cpu_time() - cost_before));
      next = begin + period * std::uniform_int_distribution(75, 125)(random) / 100;
    }
  }

  BpfObject object_ = load_object();
  std::shared_ptr<BpfHeapGlobals> globals_ = map_globals<BpfHeapGlobals>(map(".bss"));
  int program_ = bpf_program__fd(bpf_object__find_program_by_name(object_.get(), "on_allocator"));
  int sites_ = map("sites");
  ScriptRecords scripts_;
  BpfRings ring_{{map("ring")}};
  Duration emulated_cost_{};
  Duration stepped_cost_{};

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Group> groups_;
  std::vector<Descriptor> retired_;
  bool is_in_bursts_ = false;
  std::jthread worker_;
};

}  // namespace

std::unique_ptr<HeapProbes> HeapProbes::load() {
  return std::make_unique<BpfHeapProbes>();
}

}  // namespace rsvp
