#include "capture/markers/ring_format.h"

#include <cstring>

namespace rsvp::marker_ring {
namespace {

constexpr std::uint64_t kLatestTime = 1ULL << 62U;  // so that sums cannot overflow

std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  const __uint128_t product = __uint128_t{a ^ 0x9e3779b97f4a7c15U} * (b ^ 0xd1b54a32d192ed03U);
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

}  // namespace

std::uint64_t key_of(const Slot& slot) {
  return mix(mix(slot.name[0], slot.name[1]) ^ slot.name[4], mix(slot.name[2], slot.name[3])) | 1U;
}

std::uint64_t stamp_of(const Slot& slot, std::uint64_t number) {
  const std::uint64_t who = slot.stamp & UINT32_MAX;
  return (mix(mix(key_of(slot) ^ who, slot.value), mix(number, slot.time)) << 32U) | who;
}

std::optional<Mark> decode(const Slot& slot, std::uint64_t number) {
  const auto kind = static_cast<Mark::Kind>(slot.stamp >> 24U & 0xffU);
  if (slot.stamp != stamp_of(slot, number) || kind < Mark::Kind::Frame || kind > Mark::Kind::TakeUp ||
      slot.time > kLatestTime) {
    return std::nullopt;
  }
  const auto* name = reinterpret_cast<const char*>(slot.name.data());
  return Mark{.kind = kind,
              .time = Timestamp(Duration(slot.time)),
              .tid = Tid::at(slot.stamp & 0xffffffU),
              .value = slot.value,
              .name = std::string(name, strnlen(name, sizeof slot.name))};
}

}  // namespace rsvp::marker_ring
