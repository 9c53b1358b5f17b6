#pragma once

#include <linux/perf_event.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "platform/sources/kernel_sampler.h"

namespace rsvp {

// Takes fields off the front of a record. Past its end they read as zero.
class PerfFields {
 public:
  explicit PerfFields(std::span<const std::byte> bytes) : bytes_(bytes) {}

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

  bool at_end() const { return bytes_.empty(); }

  std::string_view take_text() {
    const auto bytes = take_bytes(bytes_.size());
    const std::string_view padded(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return padded.substr(0, padded.find('\0'));
  }

 private:
  std::span<const std::byte> bytes_;
};

// Makes each record of the event carry its origin: pid, tid, time and event id. More sample fields may be
// added, but not IDENTIFIER, IP, ADDR, STREAM_ID or CPU, which the kernel puts among those.
perf_event_attr perf_attributes(std::uint32_t type, std::uint64_t config);

// Samples then end with the user registers and that much of the stack, for take_user_stack().
void ask_for_user_stack(perf_event_attr& attributes, std::size_t bytes);
// For sampling_attributes().
void ask_for_kernel_frames(perf_event_attr& attributes);
// Nothing for 32-bit code and kernel threads.
std::optional<RawStack> take_user_stack(PerfFields& fields);

// A record as the kernel wrote it, with only its origin parsed.
struct PerfRecord {
  std::uint32_t type = 0;  // PERF_RECORD_*
  std::uint16_t misc = 0;
  Timestamp time;
  Pid pid;  // of the thread that was running; 0 if that is outside rsvp's pid namespace
  Tid tid;
  std::uint64_t event = 0;          // the one that wrote it, or that this was inherited from
  std::span<const std::byte> body;  // the other fields

  // With the header and the origin.
  std::size_t size_in_ring() const { return body.size() + 32; }
  static PerfRecord parse(const perf_event_header& header, std::span<const std::byte> bytes);
};

// Mappings, names, and the starts and exits of threads.
perf_event_attr lifecycle_attributes();
// Those, and the CPU clock with stacks and chains of frame pointers.
perf_event_attr sampling_attributes(Duration period);

// Nothing for the records that have no such form. A sample must hold just a user stack, and a call chain if
// the event's `sample_type` says so.
std::optional<Record> to_record(const PerfRecord& raw, std::uint64_t sample_type = 0);

}  // namespace rsvp
