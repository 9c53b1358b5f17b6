#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "platform/cpu.h"
#include "platform/linux/heap/sampling_rule.h"

// The memory that rsvp shares with the sampler in all processes of a launched program. It is System V shared
// memory, which needs no descriptor in the target, and which the kernel frees when its last user ends.
//
//   sampler:  claims an entry and chunks for its stack  ->  fills them  ->  marks the entry as ready
//   rsvp:     takes the ready entries  ->  sorts them by `order`  ->  releases them and their chunks
//
// There is no ring, so a writer that is preempted or killed midway holds up nobody. The lowest free places
// are claimed first, which keeps most of the pages untouched.
namespace rsvp::heap_channel {

// Its value is the memory's id, a colon, and the channel's token.
inline constexpr std::string_view kVariable = "RSVP_HEAP_CHANNEL=";
inline constexpr std::string_view kPreloadVariable = "LD_PRELOAD=";
// The sampler must have two entries to take out of the environment, so this is added if LD_PRELOAD is to
// stay.
inline constexpr std::string_view kSpareVariable = "RSVP_HEAP_SPARE=";

// The libraries are in one folder, and their names end in their numbers and this.
inline constexpr std::string_view kLibraryEnding = ".so";
inline constexpr std::size_t kLongestLibraryPath = 255;

inline constexpr std::uint32_t kNone = ~0U;
inline constexpr std::uint32_t kEntries = 128 << 10;
inline constexpr std::uint32_t kChunks = 32 << 10;
inline constexpr std::size_t kMostStackBytes = 256 << 10;

template <std::uint32_t Count>
struct Bitmap {
  // The lowest clear bit from `first`'s word up to `end`, which is now set; or kNone.
  std::uint32_t claim(std::uint32_t first, std::uint32_t end) {
    for (std::uint32_t word = first / 64; word < end / 64; ++word) {
      for (std::uint64_t bits = words[word].load(std::memory_order_relaxed); bits != ~std::uint64_t{0};) {
        const auto bit = static_cast<std::uint32_t>(std::countr_one(bits));
        if (words[word].compare_exchange_weak(bits, bits | mask_of(bit))) return word * 64 + bit;
      }
    }
    return kNone;
  }
  bool has(std::uint32_t index) const { return (words[index / 64] & mask_of(index)) != 0; }
  void set(std::uint32_t index) { words[index / 64].fetch_or(mask_of(index)); }
  void clear(std::uint32_t index) { words[index / 64].fetch_and(~mask_of(index)); }
  static std::uint64_t mask_of(std::uint32_t index) { return std::uint64_t{1} << index % 64; }

  std::array<std::atomic<std::uint64_t>, Count / 64> words;
};

enum class Kind : std::uint8_t { Started, Allocated, Mapped, Freed, Unmapped };

struct Entry {
  std::uint64_t order;
  std::uint64_t time;
  std::uint64_t address;  // 0 for a block whose free will not be reported
  std::uint64_t size;
  std::uint64_t caller;    // the return address of the call
  std::uint64_t moved_to;  // by mremap(), if the range was not simply unmapped
  std::uint64_t moved_size;
  std::int32_t pid;
  std::int32_t tid;
  std::uint32_t interval;
  std::uint32_t first_chunk;  // the chunks hold SavedRegisters, and then the stack
  std::uint32_t chunk_bytes;
  Kind kind;
};

struct SavedRegisters {
  std::uint64_t instruction_pointer;
  std::uint64_t stack_pointer;
  std::array<std::uint64_t, kCalleeSaved.size()> callee_saved;
};

struct Chunk {
  std::uint32_t next;
  std::array<std::byte, 1020> bytes;
};

// Any of the processes can write all of it, also one that has given up its rights. So nothing in it decides
// what another process loads, or which of its memory it touches.
struct Channel {
  std::uint64_t token;
  std::int32_t only_pid;               // 0 if children are sampled too
  std::atomic<std::uint64_t> read_at;  // by rsvp, which may have been killed since
  alignas(64) HeapSampling sampling;
  std::atomic<std::uint64_t> next_order;
  std::atomic<std::uint64_t> lost;
  alignas(64) Bitmap<kEntries> claimed_entries;
  Bitmap<kEntries> ready_entries;
  Bitmap<kChunks> claimed_chunks;
  std::array<Entry, kEntries> entries;
  std::array<Chunk, kChunks> chunks;
};

// What the sampler keeps in each process, to recognise the free of a sampled block.
inline constexpr std::size_t kBuckets = 32 << 10;
inline constexpr std::size_t kBucketBytes = 64;

}  // namespace rsvp::heap_channel
