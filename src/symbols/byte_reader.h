#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace rsvp {

using Bytes = std::span<const std::byte>;

// Longer symbols, function names and paths are cut here.
inline constexpr std::size_t kMaxNameBytes = 16384;

// A subspan that is clipped to the bounds.
template <class Byte>
std::span<Byte> slice(std::span<Byte> bytes, std::uint64_t offset, std::uint64_t size = UINT64_MAX) {
  if (offset > bytes.size()) return {};
  return bytes.subspan(offset, std::min<std::uint64_t>(size, bytes.size() - offset));
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// The text up to the next zero byte.
inline std::string_view string_at(Bytes bytes, std::uint64_t offset) {
  const std::string_view text = as_text(slice(bytes, offset, kMaxNameBytes));
  return text.substr(0, text.find('\0'));
}

// All zero if it is out of bounds.
template <class Value>
Value value_at(Bytes bytes, std::uint64_t offset) {
  Value value{};
  const Bytes part = slice(bytes, offset, sizeof value);
  if (part.size() == sizeof value) std::memcpy(&value, part.data(), sizeof value);
  return value;
}

// Visits an array that may be misaligned or cut short.
template <class Record, class Visit>
void for_each_record(Bytes bytes, Visit visit) {
  for (std::size_t offset = 0; offset + sizeof(Record) <= bytes.size(); offset += sizeof(Record)) {
    visit(value_at<Record>(bytes, offset));
  }
}

// Bisects a sorted table for how many of its first rows pass a test. Unlike the standard algorithms, it is
// defined on a table that turns out not to be sorted.
template <class Test>
std::uint64_t count_leading(std::uint64_t rows, Test passes) {
  std::uint64_t passed = 0;
  while (passed < rows) {
    const std::uint64_t middle = passed + ((rows - passed) / 2);
    if (passes(middle)) {
      passed = middle + 1;
    } else {
      rows = middle;
    }
  }
  return passed;
}

// Reads untrusted little-endian data. Past the end it yields zeros and stays failed, so one check is enough.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes, std::uint64_t offset = 0) : bytes_(bytes) { take(offset); }

  bool failed() const { return failed_; }
  bool at_end() const { return offset_ == bytes_.size(); }
  std::size_t offset() const { return offset_; }
  Bytes rest() const { return bytes_.subspan(offset_); }

  void fail() {
    failed_ = true;
    offset_ = bytes_.size();
  }

  Bytes take(std::uint64_t size) {
    if (size > bytes_.size() - offset_) {
      fail();
      return {};
    }
    offset_ += size;
    return bytes_.subspan(offset_ - size, size);
  }

  template <class Value>
  Value read() {
    return value_at<Value>(take(sizeof(Value)), 0);
  }

  std::string_view string() {
    const std::string_view text = string_at(bytes_, offset_);
    take(text.size() + 1);
    return text;
  }

  std::uint64_t uleb128() { return leb128(false); }
  std::int64_t sleb128() { return static_cast<std::int64_t>(leb128(true)); }

 private:
  std::uint64_t leb128(bool is_signed) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
      const auto byte = read<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      shift += 7;
      if ((byte & 0x80U) != 0) continue;
      const bool negative = is_signed && shift < 64 && (byte & 0x40U) != 0;
      return negative ? value | (UINT64_MAX << shift) : value;
    }
    fail();
    return 0;
  }

  Bytes bytes_;
  std::size_t offset_ = 0;
  bool failed_ = false;
};

}  // namespace rsvp
