#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "capture/markers/mark.h"

// The ring of include/rsvp/rsvp.h. Programs keep the header that they were built with, so this is a format in
// its own right: a change needs a new version, and the old one must still be read.
namespace rsvp::marker_ring {

inline constexpr std::string_view kNoteOwner = "rsvp";
inline constexpr std::uint32_t kNoteType = 0x676e6972;  // the note holds the distance from itself to the ring
inline constexpr std::string_view kFileName = "rsvp-markers";
inline constexpr std::uint64_t kMagic = 0x676e697270767372;
inline constexpr std::uint32_t kVersion = 1;

enum Lane : std::uint8_t { Frames, Scenes, Work };
inline constexpr std::size_t kLanes = 3;
inline constexpr std::uint64_t kSlots = 4096;  // in each lane

struct Header {
  std::uint64_t magic = 0;  // 0 until the constructor has run
  std::uint32_t version = 0;
  std::int32_t descriptor = -1;
  std::uint64_t address = 0;
  std::uint64_t created = 0;
  std::uint64_t inode = 0;
  std::uint32_t closed = 0;  // the destructor has run
  std::uint32_t forked = 0;  // earlier marks stayed with the parent
  std::uint64_t device = 0;
  std::uint64_t unused = 0;
  std::array<std::array<std::uint64_t, 8>, kLanes> heads{};  // the first word of each counts the lane's marks

  bool is_same_ring(const Header& other) const {
    return magic == other.magic && address == other.address && created == other.created;
  }
};

struct Slot {
  std::uint64_t stamp = 0;
  std::uint64_t time = 0;
  std::uint64_t value = 0;
  std::array<std::uint64_t, 5> name{};
};

// Follows the header. A slot counts while it has its key, and its value is its number.
struct OpenScenes {
  std::array<std::uint64_t, 64> keys{};
  std::array<Slot, 64> slots{};
};

constexpr std::uint64_t offset_of(Lane lane, std::uint64_t number) {
  return 8192 + (((lane * kSlots) + (number % kSlots)) * sizeof(Slot));
}

// A hash of the slot's name, never 0.
std::uint64_t key_of(const Slot& slot);
// The stamp that the slot should have: a checksum of its fields and `number` (32 bits), kind (8), tid (24).
std::uint64_t stamp_of(const Slot& slot, std::uint64_t number);
// Nothing unless the slot holds the whole mark of this number.
std::optional<Mark> decode(const Slot& slot, std::uint64_t number);

}  // namespace rsvp::marker_ring
