#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

// The outer layer of a recording: checksummed blocks, each with the next piece of a zstd stream.
//
//   | body size | body CRC | CRC of those two | is fresh | packed size | zstd data | padding |
//   '------- header: three 32-bit words ------'------------------- body --------------------'
//
// Each block ends in a zstd flush, so a file that is cut short is readable up to its last whole block. The
// stream and the body CRC continue from the previous block, unless this one is fresh. The padding keeps the
// block within kMaxWeightPerByte.
namespace rsvp::wire {

std::string file_header();

class BlockPacker {
 public:
  BlockPacker();

  // Appends a block of whole records to `out`. A fresh one depends on no block before it.
  void pack(std::string_view records, std::uint64_t weight, bool is_fresh, std::string& out);

 private:
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> zstd_;
  std::uint32_t checksum_ = 0;
};

struct Block {
  std::string_view records;  // good until the next block is unpacked
  std::uint64_t max_weight = 0;
  bool is_fresh = false;
};

class BlockUnpacker {
 public:
  BlockUnpacker();

  // Takes a block from the front of `bytes`, unless they lack its end. Throws Damage.
  std::optional<Block> unpack(std::string_view& bytes);

 private:
  std::string_view decompress(std::string_view packed, std::size_t limit);

  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_;
  std::uint32_t checksum_ = 0;
  std::unique_ptr<char[]> records_;  // only the pages that a block has reached take up memory
  std::size_t room_ = 0;
};

}  // namespace rsvp::wire
