#pragma once

#include <mach/mach.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "base/address.h"

namespace rsvp::macos {

// Reads a task's memory. It does not own the port.
class TaskMemory {
 public:
  explicit TaskMemory(mach_port_t task) : task_(task) {}

  // Returns how many bytes could be read.
  std::size_t read(Address address, std::span<std::byte> into) const;
  // As many of them as could be read.
  std::string bytes_at(Address address, std::size_t count) const;
  // Up to its terminating zero. Empty if there is none within the limit.
  std::string text_at(Address address, std::size_t limit) const;

  template <class Value>
  std::optional<Value> value_at(Address address) const {
    Value value{};
    const bool is_whole = read(address, std::as_writable_bytes(std::span(&value, 1))) == sizeof value;
    return is_whole ? std::optional(value) : std::nullopt;
  }

 private:
  mach_port_t task_;
};

}  // namespace rsvp::macos
