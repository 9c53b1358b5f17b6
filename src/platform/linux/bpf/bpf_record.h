#pragma once

#include <functional>
#include <span>
#include <vector>

#include "platform/linux/bpf/program/shared.h"
#include "platform/linux/bpf/script_records.h"
#include "platform/sources/record.h"
#include "platform/sources/switch_tracer.h"

namespace rsvp {

// Each record begins with one, and is aligned for it.
inline const BpfHeader& header_of(std::span<const std::byte> record) {
  return *reinterpret_cast<const BpfHeader*>(record.data());
}

// The kernel's times ignore time namespaces.
Timestamp by_own_clock(std::uint64_t kernel_time);

SwitchRecord to_switch_record(const BpfHeader& header);

// Hands over a record of the stream, unless it is from 32-bit code. A sample's weight is `period`.
void decode_stream_record(std::span<const std::byte> bytes, Duration period, ScriptRecords& scripts,
                          const std::function<void(const Record&)>& handle);

// The runs of pages that were copied. The first begins at the stack pointer, and may be empty.
std::vector<StackPiece> pieces_of(Address stack_pointer, std::span<const std::byte> bytes,
                                  std::span<const std::uint8_t> is_page_missing);

}  // namespace rsvp
