#include "platform/linux/perf/perf_record.h"

#include <sys/sysmacros.h>

#include "platform/linux/cpu_abi.h"
#include "platform/linux/proc/maps.h"

namespace rsvp {
namespace {

// Begins a sample, and ends every other record.
struct RecordOrigin {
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

// Each part of a call chain begins with a marker, one of the highest numbers, and the instruction pointer.
// Return addresses follow.
void take_call_chain(PerfFields& fields, std::vector<Address>& kernel, std::vector<Address>& user) {
  const auto count = static_cast<std::uint16_t>(fields.take<std::uint64_t>());
  PerfFields chain(fields.take_bytes(count * sizeof(std::uint64_t)));
  while (!chain.at_end()) {
    const auto address = chain.take<std::uint64_t>();
    if (address == PERF_CONTEXT_USER) break;
    if (address < PERF_CONTEXT_MAX) kernel.push_back({kernel.empty() ? address : address - 1});
  }
  std::ranges::reverse(kernel);
  chain.take<std::uint64_t>();
  while (!chain.at_end()) user.push_back({chain.take<std::uint64_t>()});
}

std::optional<Record::Sampled> take_sample(PerfFields& fields, std::uint64_t sample_type) {
  std::vector<Address> kernel_frames;
  std::vector<Address> chain;
  if ((sample_type & PERF_SAMPLE_CALLCHAIN) != 0) take_call_chain(fields, kernel_frames, chain);
  const bool lacks_registers = PerfFields(fields).take<std::uint64_t>() == PERF_SAMPLE_REGS_ABI_NONE;
  auto stack = lacks_registers ? RawStack{} : take_user_stack(fields);
  if (!stack) return std::nullopt;
  stack->kernel_frames = std::move(kernel_frames);
  stack->frame_pointer_chain = std::move(chain);
  // Some kernels give io_uring's threads registers, with these two cleared.
  const bool has_user_stack =
      stack->registers[kInstructionPointer] != 0 || stack->registers[kStackPointer] != 0;
  return Record::Sampled{.stack = std::move(*stack),
                         .work = has_user_stack ? KernelWork::None : KernelWork::Worker};
}

}  // namespace

perf_event_attr perf_attributes(std::uint32_t type, std::uint64_t config) {
  perf_event_attr attributes{};
  attributes.type = type;
  attributes.config = config;
  attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
  attributes.sample_id_all = 1;
  attributes.exclude_hv = 1;
  return attributes;
}

void ask_for_user_stack(perf_event_attr& attributes, std::size_t bytes) {
  attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  for (const auto& [perf_number, which] : kPerfRegisters) attributes.sample_regs_user |= 1ULL << perf_number;
  attributes.sample_stack_user = static_cast<std::uint32_t>(bytes);
}

void ask_for_kernel_frames(perf_event_attr& attributes) {
  attributes.exclude_callchain_kernel = 0;
}

std::optional<RawStack> take_user_stack(PerfFields& fields) {
  if (fields.take<std::uint64_t>() != PERF_SAMPLE_REGS_ABI_64) return std::nullopt;
  RawStack stack;
  for (const auto& [perf_number, which] : kPerfRegisters)
    stack.registers.set(which, fields.take<std::uint64_t>());
  // The space reserved for the stack comes first, and how much of it was filled comes last.
  const auto reserved = fields.take_bytes(fields.take<std::uint64_t>());
  stack.bytes = reserved.first(std::min<std::size_t>(reserved.size(), fields.take<std::uint64_t>()));
  return stack;
}

PerfRecord PerfRecord::parse(const perf_event_header& header, std::span<const std::byte> bytes) {
  if (bytes.size() < sizeof(RecordOrigin)) return {};
  const bool is_sample = header.type == PERF_RECORD_SAMPLE;
  const auto origin = PerfFields(is_sample ? bytes : bytes.last(sizeof(RecordOrigin))).take<RecordOrigin>();
  return {.type = header.type,
          .misc = header.misc,
          .time = Timestamp(Duration(origin.time)),
          .pid = {origin.pid},
          .tid = {origin.tid},
          .event = origin.event,
          .body = bytes.subspan(is_sample ? sizeof(RecordOrigin) : 0, bytes.size() - sizeof(RecordOrigin))};
}

perf_event_attr lifecycle_attributes() {
  perf_event_attr attributes = perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  attributes.mmap = attributes.mmap2 = 1;
  attributes.comm = attributes.comm_exec = 1;
  attributes.task = 1;
  return attributes;
}

perf_event_attr sampling_attributes(Duration period) {
  perf_event_attr attributes = lifecycle_attributes();
  attributes.config = PERF_COUNT_SW_CPU_CLOCK;
  attributes.sample_period = static_cast<std::uint64_t>(period.count());
  ask_for_user_stack(attributes, KernelSampler::kStackBytes);
  attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
  attributes.exclude_callchain_kernel = 1;
  // With a link register, a chain does not show whether it has left out a leaf's caller.
  attributes.exclude_callchain_user = kHasLinkRegister ? 1 : 0;
  return attributes;
}

std::optional<Record> to_record(const PerfRecord& raw, std::uint64_t sample_type) {
  PerfFields fields(raw.body);
  Pid pid = raw.pid;
  Tid tid = raw.tid;
  const auto record = [&](decltype(Record::what) what) {
    return Record{raw.time, pid, tid, std::move(what)};
  };

  switch (raw.type) {
    case PERF_RECORD_SAMPLE: {
      auto sample = take_sample(fields, sample_type);
      if (!sample) return std::nullopt;
      return record(std::move(*sample));
    }
    case PERF_RECORD_MMAP2: {
      const auto mapped = fields.take<MappingFields>();
      const procfs::MapsLine line{.range = {{mapped.address}, {mapped.address + mapped.length}},
                                  .file_offset = mapped.file_offset,
                                  .inode = mapped.inode,
                                  .path = fields.take_text(),
                                  .device = makedev(mapped.major, mapped.minor)};
      return record(Record::Mapped{procfs::to_code_mapping(line)});
    }
    case PERF_RECORD_COMM:
      // One thread can rename another.
      pid = {fields.take<std::int32_t>()};
      tid = {fields.take<std::int32_t>()};
      return record(Record::Renamed{fields.take_text(), (raw.misc & PERF_RECORD_MISC_COMM_EXEC) != 0});
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: {
      const auto task = fields.take<TaskFields>();
      pid = {task.pid};
      tid = {task.tid};
      if (raw.type == PERF_RECORD_EXIT) return record(Record::Ended{});
      return record(Record::Created{Tid{task.parent_tid}, Pid{task.parent_pid}});
    }
    case PERF_RECORD_LOST:
      fields.take<std::uint64_t>();
      return record(Record::Lost{fields.take<std::uint64_t>()});
    default:
      return std::nullopt;
  }
}

}  // namespace rsvp
