#include "platform/linux/perf_ring.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <ctime>

#include "platform/linux/maps.h"
#include "platform/linux/x86_64.h"

namespace rsvp {
namespace {

// Takes fields off the front of a record. Past its end they read as zero.
class Fields {
 public:
  explicit Fields(std::span<const std::byte> bytes) : bytes_(bytes) {}

  std::span<const std::byte> take_bytes(std::size_t count) {
    const auto taken = bytes_.first(std::min(count, bytes_.size()));
    bytes_ = bytes_.subspan(taken.size());
    return taken;
  }

  template <class T>
  T take() {
    T value{};
    if (const auto bytes = take_bytes(sizeof value); bytes.size() == sizeof value)
      std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  std::string_view take_text() {
    const auto bytes = take_bytes(bytes_.size());
    const std::string_view padded(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return padded.substr(0, padded.find('\0'));
  }

 private:
  std::span<const std::byte> bytes_;
};

// Begins a sample, and ends every other record.
struct Origin {
  std::int32_t pid;
  std::int32_t tid;
  std::int64_t time;
  std::uint64_t event;
};

struct TaskFields {
  std::int32_t pid, parent_pid, tid, parent_tid;
};

struct MappingFields {
  std::int32_t pid, tid;
  std::uint64_t address, length, file_offset;
  std::uint32_t major, minor;
  std::uint64_t inode, inode_generation;
  std::uint32_t protection, flags;
};

PerfRecord record_from(const Origin& origin, decltype(KernelRecord::what) what) {
  return {
      {Timestamp(Duration(origin.time)), Tid{origin.tid}, std::move(what)}, Pid{origin.pid}, origin.event};
}

std::optional<PerfRecord> decode_sample(Fields fields) {
  const auto origin = fields.take<Origin>();
  if (fields.take<std::uint64_t>() != PERF_SAMPLE_REGS_ABI_64) return std::nullopt;
  KernelRecord::Stack stack;
  for (const auto& [perf_number, which] : kPerfRegisters)
    stack.registers.set(which, fields.take<std::uint64_t>());
  // The room reserved for the stack comes first, and how much of it was filled comes last.
  const auto room = fields.take_bytes(fields.take<std::uint64_t>());
  stack.bytes = room.first(std::min<std::size_t>(room.size(), fields.take<std::uint64_t>()));
  return record_from(origin, stack);
}

std::optional<PerfRecord> decode(const perf_event_header& header, std::span<const std::byte> body) {
  if (header.type == PERF_RECORD_SAMPLE) return decode_sample(Fields(body));
  if (body.size() < sizeof(Origin)) return std::nullopt;
  auto origin = Fields(body.last(sizeof(Origin))).take<Origin>();
  Fields fields(body.first(body.size() - sizeof(Origin)));

  switch (header.type) {
    case PERF_RECORD_MMAP2: {
      const auto mapped = fields.take<MappingFields>();
      const procfs::MapsLine line{.range = {{mapped.address}, {mapped.address + mapped.length}},
                                  .file_offset = mapped.file_offset,
                                  .inode = mapped.inode,
                                  .path = fields.take_text()};
      return record_from(origin, KernelRecord::Mapped{procfs::to_code_mapping(line)});
    }
    case PERF_RECORD_COMM: {
      // One thread can rename another.
      origin.pid = fields.take<std::int32_t>();
      origin.tid = fields.take<std::int32_t>();
      return record_from(
          origin, KernelRecord::Renamed{fields.take_text(), (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0});
    }
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: {
      const auto task = fields.take<TaskFields>();
      origin.pid = task.pid;
      origin.tid = task.tid;
      if (header.type == PERF_RECORD_EXIT) return record_from(origin, KernelRecord::Ended{});
      return record_from(origin, KernelRecord::Born{Tid{task.parent_tid}});
    }
    case PERF_RECORD_LOST:
      fields.take<std::uint64_t>();
      return record_from(origin, KernelRecord::Lost{fields.take<std::uint64_t>()});
    default:
      return std::nullopt;
  }
}

}  // namespace

Descriptor open_perf_event(perf_event_attr attributes, Tid tid, int cpu) {
  attributes.size = sizeof attributes;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  const auto open = [&] {
    return Descriptor(syscall(SYS_perf_event_open, &attributes, tid.value, cpu, -1, PERF_FLAG_FD_CLOEXEC));
  };
  // Only threads should inherit, not forked children. Kernels before 5.13 cannot tell them apart.
  attributes.inherit_thread = attributes.inherit;
  Descriptor event = open();
  if (event || errno != EINVAL || attributes.inherit == 0) return event;
  attributes.inherit_thread = 0;
  return open();
}

perf_event_attr sampling_attributes(Duration period) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_CPU_CLOCK;
  attributes.sample_period = static_cast<std::uint64_t>(period.count());
  attributes.sample_type =
      PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  for (const auto& [perf_number, which] : kPerfRegisters) attributes.sample_regs_user |= 1ULL << perf_number;
  attributes.sample_stack_user = KernelSampler::kStackBytes;
  attributes.exclude_hv = 1;
  attributes.sample_id_all = 1;
  attributes.mmap = attributes.mmap2 = 1;
  attributes.comm = attributes.comm_exec = 1;
  attributes.task = 1;
  return attributes;
}

std::unique_ptr<PerfRing> PerfRing::map(Descriptor event, std::size_t data_bytes) {
  if (!event) return nullptr;
  const std::size_t size = data_bytes + static_cast<std::size_t>(getpagesize());
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
  if (start == MAP_FAILED) {
    if (errno == EPERM) errno = ENOMEM;  // the kernel's word for "over the locked-memory limit"
    return nullptr;
  }
  return std::unique_ptr<PerfRing>(new PerfRing(std::move(event), {static_cast<std::byte*>(start), size}));
}

PerfRing::PerfRing(Descriptor event, std::span<std::byte> mapping)
    : event_(std::move(event)),
      mapping_(mapping),
      control_(reinterpret_cast<perf_event_mmap_page*>(mapping.data())),
      data_(mapping.subspan(static_cast<std::size_t>(getpagesize()))) {}

PerfRing::~PerfRing() {
  munmap(mapping_.data(), mapping_.size());
}

void PerfRing::look() {
  head_ = std::atomic_ref(control_->data_head).load(std::memory_order_acquire);
}

std::optional<PerfRecord> PerfRing::next() {
  while (true) {
    std::atomic_ref(control_->data_tail).store(tail_, std::memory_order_release);
    if (tail_ >= head_) return std::nullopt;

    // Records are aligned, so a header never wraps around the end.
    const auto to_end = data_.subspan(tail_ & (data_.size() - 1));
    const auto header = Fields(to_end).take<perf_event_header>();
    if (header.size < sizeof header) {
      tail_ = head_;
      continue;
    }
    tail_ += header.size;

    std::span<const std::byte> whole = to_end.first(std::min<std::size_t>(header.size, to_end.size()));
    if (whole.size() < header.size) {
      const auto wrapped = data_.first(header.size - whole.size());
      unwrapped_.assign(whole.begin(), whole.end());
      unwrapped_.insert(unwrapped_.end(), wrapped.begin(), wrapped.end());
      whole = unwrapped_;
    }
    if (auto record = decode(header, whole.subspan(sizeof header))) return record;
  }
}

}  // namespace rsvp
