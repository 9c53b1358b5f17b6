#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

// The numbers and limits of the recording format, which docs/reference/recordings.md describes. Recordings
// exist that rely on them: a limit may rise with a new format number, and never falls.
namespace rsvp::wire {

inline constexpr std::string_view kMagic = "\x89RSVP\r\n\x1a";
inline constexpr std::uint32_t kFormat = 1;
inline constexpr std::size_t kFileHeaderBytes = kMagic.size() + sizeof kFormat;

inline constexpr std::size_t kMaxBlockBytes = 4U << 20U;  // stored, and unpacked
inline constexpr std::size_t kMaxTextBytes = 256U << 10U;
inline constexpr std::size_t kMaxListItems = 16'384;
inline constexpr std::size_t kMaxStackFrames = 128U << 10U;
inline constexpr std::size_t kMaxStackRows = 1U << 20U;

// Weight estimates the work and memory of decoding, and is capped per stored byte. The writer pads a block
// that compresses better, so the reader can reject decompression bombs but no real recording.
inline constexpr std::uint64_t kMaxWeightPerByte = 256;

// Tags of records other than events. Event tags are in schema.h.
inline constexpr std::uint64_t kRulesTag = 1;
inline constexpr std::uint64_t kStackTag = 2;
inline constexpr std::uint64_t kEndTag = 3;
inline constexpr std::uint64_t kFirstEventTag = 16;

// How an event refers to a stack.
inline constexpr std::uint64_t kEmptyStack = 0;
inline constexpr std::uint64_t kNewestRow = 1;
inline constexpr std::uint64_t kFirstRow = 2;

// The message says what is wrong, as a clause: "a block fails its checksum".
class Damage : public Error {
 public:
  using Error::Error;
};

inline void put_number(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) bytes.push_back(static_cast<char>(number | 0x80U));
  bytes.push_back(static_cast<char>(number));
}

inline void put_word(std::string& bytes, std::uint32_t word) {
  for (unsigned shift = 0; shift < 32; shift += 8) bytes.push_back(static_cast<char>(word >> shift));
}

// These take from the front, and throw Damage.
inline std::string_view take_bytes(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw Damage("a value runs past the end of its record");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

inline std::uint64_t take_number(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(take_bytes(bytes, 1)[0]);
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  throw Damage("a number is too long");
}

inline std::uint32_t take_word(std::string_view& bytes) {
  std::uint32_t word = 0;
  for (unsigned shift = 0; shift < 32; shift += 8)
    word |= std::uint32_t{static_cast<unsigned char>(take_bytes(bytes, 1)[0])} << shift;
  return word;
}

// Small numbers of either sign become small.
constexpr std::uint64_t zigzag(std::int64_t number) {
  return (static_cast<std::uint64_t>(number) << 1U) ^ static_cast<std::uint64_t>(number >> 63);
}

constexpr std::int64_t unzigzag(std::uint64_t number) {
  return static_cast<std::int64_t>((number >> 1U) ^ (0 - (number & 1U)));
}

}  // namespace rsvp::wire
