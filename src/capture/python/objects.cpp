#include "capture/python/objects.h"

#include <cstring>

#include "base/text.h"
#include "platform/process/process.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kPointerBytes = 8;
constexpr std::uint64_t kLongestPythonText = 4096;
constexpr std::uint64_t kLongestPythonBytes = 4U << 20U;
constexpr std::uint64_t kMostAttributes = 128;

// These are the same in all versions.
constexpr std::uint64_t kObjectType = 8;
constexpr std::uint64_t kTypeBasicSize = 32;
constexpr std::uint64_t kTypeDictOffset = 288;
constexpr std::uint64_t kDictKeys = 32;
constexpr std::uint64_t kDictValues = 40;
constexpr std::uint64_t kManagedDictBefore = 24;

}  // namespace

PythonObjects live_objects(const Process& process, Tid tid, const PythonVersion& version) {
  return {version, [&process, tid](Address address, std::span<std::byte> into) {
            return process.read_memory(tid, address, into) == into.size() ||
                   process.read_memory({process.pid().value}, address, into) == into.size();
          }};
}

std::optional<std::string> PythonObjects::text(Address object) const {
  const auto length = value_at<std::uint64_t>(object + PythonSize);
  const auto state = value_at<std::uint8_t>(object + PythonTextState);
  const std::size_t width = state >> 2U & 7U;
  const bool is_compact = (state & 0x20U) != 0;
  const bool is_ascii = (state & 0x40U) != 0;
  if (!is_compact || (width != 1 && width != 2 && width != 4) || length > kLongestPythonText)
    return std::nullopt;

  std::vector<std::byte> units(length * width);
  if (!memory_(object + (is_ascii ? version_.walk.ascii_header : version_.walk.text_header), units))
    return std::nullopt;
  std::string text;
  for (std::size_t at = 0; at < units.size(); at += width) {
    char32_t code = 0;
    std::memcpy(&code, &units[at], width);
    // Python keeps the bytes of a path that are not UTF-8 as these surrogates.
    text += code >= 0xdc80 && code <= 0xdcff ? std::string(1, static_cast<char>(code)) : encode_utf8(code);
  }
  return text;
}

std::optional<std::vector<std::byte>> PythonObjects::bytes(Address object) const {
  std::uint64_t size = 0;
  if (!memory_(object + PythonSize, std::as_writable_bytes(std::span(&size, 1))) ||
      size > kLongestPythonBytes)
    return std::nullopt;
  std::vector<std::byte> bytes(size);
  return memory_(object + PythonBytesHeader, bytes) ? std::optional(std::move(bytes)) : std::nullopt;
}

Address PythonObjects::attribute(Address object, std::string_view name) const {
  const Address type = pointer_at(object + kObjectType);
  const bool has_plain_dict = version_.attributes == PythonAttributes::AlwaysInDict;
  const Address dict = pointer_at(has_plain_dict ? object + value_at<std::uint64_t>(type + kTypeDictOffset)
                                                 : object - kManagedDictBefore);
  const std::uint64_t values_header =
      version_.attributes == PythonAttributes::AfterObject ? kPointerBytes : 0;
  Address values;
  switch (version_.attributes) {
    case PythonAttributes::AlwaysInDict:
      break;
    case PythonAttributes::BeforeDict:
      values = pointer_at(object - kManagedDictBefore - kPointerBytes);
      break;
    case PythonAttributes::InPlaceOfDict:
      if (dict.value % 2 == 1) values = dict + 1;
      break;
    case PythonAttributes::AfterObject:
      if (dict == Address{}) values = object + value_at<std::uint64_t>(type + kTypeBasicSize);
      break;
  }
  if (values != Address{})
    return value_in(pointer_at(type + version_.type_shared_keys), values + values_header, name);
  values = pointer_at(dict + kDictValues);
  return value_in(pointer_at(dict + kDictKeys), values == Address{} ? values : values + values_header, name);
}

// The keys are a header, a table of indices, and then the entries in the order in which they were added.
Address PythonObjects::value_in(Address keys, Address values, std::string_view name) const {
  const bool is_old = version_.attributes == PythonAttributes::AlwaysInDict;
  const std::uint64_t header = is_old ? 40 : 32;
  const std::uint64_t index_bytes = is_old ? value_at<std::uint64_t>(keys + 8)
                                           : std::uint64_t{1} << (value_at<std::uint8_t>(keys + 9) % 64U);
  const bool has_hashes = is_old || value_at<std::uint8_t>(keys + 10) == 0;
  const auto count = value_at<std::uint64_t>(keys + header - kPointerBytes);
  Address key = keys + header + index_bytes + (has_hashes ? kPointerBytes : 0);
  for (std::uint64_t i = 0; i < std::min(count, kMostAttributes); ++i) {
    if (text(pointer_at(key)) == name)
      return pointer_at(values == Address{} ? key + kPointerBytes : values + i * kPointerBytes);
    key = key + (has_hashes ? 3 : 2) * kPointerBytes;
  }
  return {};
}

}  // namespace rsvp
