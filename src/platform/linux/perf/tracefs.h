#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "platform/descriptor.h"
#include "platform/linux/perf/perf_record.h"

namespace rsvp {

// Empty where tracefs is out of reach, as it is without root.
Descriptor open_tracefs();

// Where a number lies in a tracepoint's raw data. One that the kernel lacks reads as zero.
struct TraceField {
  std::size_t offset = 0;
  std::size_t size = 0;

  std::uint64_t read(std::span<const std::byte> raw) const;
};

// A tracepoint's id and layout, which differ between kernels.
class Tracepoint {
 public:
  // The name is like "sched/sched_switch".
  Tracepoint(const Descriptor& tracefs, std::string_view name);
  explicit Tracepoint(std::string format) : format_(std::move(format)) {}

  // Zero if there is no such tracepoint.
  std::uint64_t id() const;
  TraceField field(std::string_view name) const;
  // For a sample at each hit, which take_trace_data() begins to read.
  perf_event_attr attributes() const;

 private:
  std::string format_;
};

std::span<const std::byte> take_trace_data(PerfFields& fields);

}  // namespace rsvp
