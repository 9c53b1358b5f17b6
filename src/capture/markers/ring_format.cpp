#include "capture/markers/ring_format.h"

#include <cstring>

namespace rsvp::marker_ring {
namespace {

constexpr std::uint64_t kLatestTime = 1ULL << 62U;  // leaves room for arithmetic

std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32U);
}

}  // namespace

std::optional<Mark> decode(const Slot& slot, std::uint64_t number) {
  const std::uint64_t who = slot.stamp & UINT32_MAX;
  std::uint64_t check = 1;
  for (const std::uint64_t word : slot.name) check = mix(check, word);
  check |= 1U;
  for (const std::uint64_t word : {who, slot.value, number, slot.time}) check = mix(check, word);

  const auto kind = static_cast<Mark::Kind>(who >> 24U);
  if (slot.stamp >> 32U != (check & UINT32_MAX) || kind < Mark::Kind::Frame || kind > Mark::Kind::TakeUp ||
      slot.time > kLatestTime) {
    return std::nullopt;
  }
  const auto* name = reinterpret_cast<const char*>(slot.name.data());
  return Mark{.kind = kind,
              .time = Timestamp(Duration(slot.time)),
              .tid = Tid::at(who & 0xffffffU),
              .value = slot.value,
              .name = std::string(name, strnlen(name, sizeof slot.name))};
}

}  // namespace rsvp::marker_ring
