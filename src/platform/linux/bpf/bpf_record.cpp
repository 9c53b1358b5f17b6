#include "platform/linux/bpf/bpf_record.h"

#include <algorithm>
#include <cstring>

#include "platform/linux/bpf/socket_records.h"
#include "platform/linux/call_sites.h"
#include "platform/linux/cpu_abi.h"
#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

static_assert(faults_per_sample(FaultGrade::Fine) == BpfFaultPeriod &&
              faults_per_sample(FaultGrade::Coarse) == BpfCoarseFaultPeriod &&
              faults_per_sample(FaultGrade::Burst) == BpfBurstFaultPeriod);

template <class Whole>
const Whole& record_as(std::span<const std::byte> bytes) {
  return *reinterpret_cast<const Whole*>(bytes.data());
}

// Without the instruction pointer, if `skipped` is 1. A negative size is an error.
std::vector<Address> chain_of(std::span<const __u64> words, int bytes, std::size_t skipped) {
  std::vector<Address> chain;
  const std::size_t count = static_cast<std::size_t>(std::max(bytes, 0)) / sizeof(__u64);
  chain.reserve(count);
  for (std::size_t i = skipped; i < count; ++i) chain.push_back({words[i]});
  return chain;
}

ThreadExit exit_of(const BpfExitRecord& exited) {
  const Duration cpu_time(exited.cpu_time);
  const auto ticks = static_cast<double>(exited.user_ticks + exited.system_ticks);
  const auto system_time = std::chrono::duration_cast<Duration>(
      cpu_time * (ticks > 0 ? static_cast<double>(exited.system_ticks) / ticks : 0));
  return {{.cpu_time = cpu_time,
           .user_time = cpu_time - system_time,
           .system_time = system_time,
           .minor_faults = exited.minor_faults,
           .page_ins = exited.major_faults,
           .io = IoCounters{exited.disk_read_bytes, exited.disk_written_bytes, exited.read_bytes,
                            exited.written_bytes, exited.read_calls, exited.write_calls}},
          exited.ends_process != 0 ? std::optional(procfs::to_exit_status(exited.wait_status)) : std::nullopt,
          Pid{exited.header.by_pid}};
}

std::optional<decltype(Record::what)> with_stack(const BpfStack& raw, std::span<const StackPiece> pieces,
                                                 const user_regs_struct& registers, Duration period,
                                                 const ScriptStack& script) {
  if (raw.place == BpfInProgram && !is_64_bit(registers)) return std::nullopt;
  RawStack stack{.registers = registers_from(registers),
                 .bytes = pieces.front().bytes,
                 .further = pieces.subspan(1),
                 .script = &script};
  if (raw.header.kind == BpfSignalled)
    return Record::Signalled{std::move(stack), static_cast<int>(raw.amount), raw.is_signal_handled != 0};
  if (raw.header.kind == BpfFaulted) {
    return Record::Faulted{std::move(stack), raw.amount == BpfFaultPeriod         ? FaultGrade::Fine
                                             : raw.amount == BpfCoarseFaultPeriod ? FaultGrade::Coarse
                                                                                  : FaultGrade::Burst};
  }
  if (raw.header.kind == BpfBlocking) {
    const bool has_file = raw.descriptor_mode != 0 || raw.is_anonymous_file != 0;
    return Record::Blocking{
        std::move(stack), raw.system_call >= 0 ? std::optional<long>(raw.system_call) : std::nullopt,
        raw.is_uninterruptible != 0,
        has_file ? wait_kind_of_file(raw.descriptor_mode, raw.is_anonymous_file != 0) : WaitKind::Unknown,
        text_of(raw.object)};
  }

  stack.frame_pointer_chain = chain_of(raw.user_chain, raw.user_chain_bytes, 1);
  stack.kernel_frames = chain_of(raw.kernel_chain, raw.kernel_chain_bytes, 0);
  for (std::size_t i = 1; i < stack.kernel_frames.size(); ++i) --stack.kernel_frames[i].value;
  std::ranges::reverse(stack.kernel_frames);
  constexpr std::array kWork{KernelWork::None, KernelWork::Worker, KernelWork::Exec, KernelWork::Exit};
  return Record::Sampled{.stack = std::move(stack),
                         .weight = period,
                         .count = static_cast<int>(raw.amount),
                         .work = kWork.at(raw.place)};
}

}  // namespace

Timestamp by_own_clock(std::uint64_t kernel_time) {
  static const Duration offset = procfs::own_monotonic_offset();
  return Timestamp(Duration(kernel_time)) + offset;
}

SwitchRecord to_switch_record(const BpfHeader& header) {
  using enum SwitchRecord::Kind;
  // In the order of BpfKind.
  constexpr std::array kKinds{Ran,   Preempted, Blocked, Blocked, Blocked, Woken,
                              Woken, Woken,     Woken,   Created, Ended};
  static_assert(kKinds.size() == BpfEnded + 1);
  SwitchRecord record{.time = by_own_clock(header.time),
                      .tid = {header.tid},
                      .kind = kKinds.at(header.kind),
                      .pid = {header.pid},
                      .lacks_stack = header.has_no_stack != 0};
  if (header.kind == BpfSleptUninterruptibly) record.state = ThreadState::DiskWait;
  if (header.kind == BpfStopped) record.state = ThreadState::Stopped;
  record.is_signal = header.kind == BpfWokenBySignal;
  if (header.kind == BpfWoken || record.is_signal || header.kind == BpfWokenFromOutside ||
      header.kind == BpfCreated) {
    record.by = {header.by_tid};
    record.by_process = {header.by_pid};
  }
  return record;
}

std::vector<StackPiece> pieces_of(Address stack_pointer, std::span<const std::byte> bytes,
                                  std::span<const std::uint8_t> is_page_missing) {
  std::vector<StackPiece> pieces{{stack_pointer, bytes.first(0)}};
  for (std::size_t page = 0, begin = 0; begin < bytes.size(); ++page) {
    const Address address = stack_pointer + begin;
    const std::size_t size = std::min(bytes.size() - begin, BpfPageBytes - address.value % BpfPageBytes);
    if (is_page_missing[page] == 0) {
      if (pieces.back().begin + pieces.back().bytes.size() != address) pieces.push_back({address});
      const std::size_t start = pieces.back().begin - stack_pointer;
      pieces.back().bytes = bytes.subspan(start, begin + size - start);
    }
    begin += size;
  }
  return pieces;
}

void decode_stream_record(std::span<const std::byte> bytes, Duration period, ScriptRecords& scripts,
                          const std::function<void(const Record&)>& handle) {
  if (scripts.add(bytes)) return;
  const BpfHeader& header = header_of(bytes);
  const auto send = [&](decltype(Record::what) what) {
    handle({by_own_clock(header.time), Pid{header.pid}, Tid{header.tid}, std::move(what)});
  };
  if (header.kind == BpfCreated) return send(Record::Created{Tid{header.by_tid}, Pid{header.by_pid}});
  if (header.kind == BpfEnded) return send(Record::Ended{});
  if (header.kind == BpfExited) {
    const ThreadExit exit = exit_of(record_as<BpfExitRecord>(bytes));
    return send(Record::Ended{&exit});
  }
  if (header.kind == BpfExecuted) {
    const auto& executed = record_as<BpfExecRecord>(bytes);
    return send(Record::Executed{procfs::parse_arguments({executed.arguments, executed.length})});
  }

  const auto& raw = record_as<BpfStack>(bytes);
  // pt_regs begins as this does.
  user_regs_struct registers{};
  static_assert(sizeof registers <= sizeof raw.registers);
  std::memcpy(&registers, raw.registers, sizeof registers);
  const std::vector<StackPiece> pieces =
      pieces_of({registers_from(registers)[kStackPointer]}, bytes.subspan(sizeof raw, raw.stack_bytes),
                raw.is_page_missing);
  const ScriptStack script = scripts.take(header.time, {header.tid});
  if (auto what = with_stack(raw, pieces, registers, period, script)) send(std::move(*what));
}

}  // namespace rsvp
