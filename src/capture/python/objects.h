#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capture/python/layouts.h"
#include "platform/python/frame_reader.h"

namespace rsvp {

// Reads Python's objects from memory that may hold anything. What cannot be read is zero or nothing.
class PythonObjects {
 public:
  PythonObjects(const PythonVersion& version, ReadMemory memory)
      : version_(version), memory_(std::move(memory)) {}

  const PythonVersion& version() const { return version_; }
  const ReadMemory& memory() const { return memory_; }

  template <class Value>
  Value value_at(Address address) const {
    Value value{};
    return memory_(address, std::as_writable_bytes(std::span(&value, 1))) ? value : Value{};
  }
  Address pointer_at(Address address) const { return {value_at<std::uint64_t>(address)}; }

  // Of a str, as UTF-8.
  std::optional<std::string> text(Address object) const;
  std::optional<std::vector<std::byte>> bytes(Address object) const;
  // Of an instance of a class that is written in Python.
  Address attribute(Address object, std::string_view name) const;

 private:
  // `values` is null where the keys hold them.
  Address value_in(Address keys, Address values, std::string_view name) const;

  const PythonVersion& version_;
  ReadMemory memory_;
};

// As they are now, through a thread that may have ended.
PythonObjects live_objects(const Process& process, Tid tid, const PythonVersion& version);

}  // namespace rsvp
