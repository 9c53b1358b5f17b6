#include "formats/recording/blocks.h"

#include <fmt/core.h>
#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>

#include "formats/recording/wire.h"

namespace rsvp::wire {
namespace {

constexpr std::size_t kBlockHeaderBytes = 12;
constexpr std::size_t kCheckedHeaderBytes = 8;
constexpr char kFreshBlock = 1;
constexpr char kFollowingBlock = 0;

// The window and tables are small, since the interactive view always keeps a recent recording.
constexpr int kZstdLevel = 3;
constexpr int kZstdWindowLog = 18;
constexpr int kZstdTableLog = 15;
constexpr int kMaxZstdWindowLog = 23;

std::uint32_t crc_of(std::string_view bytes, std::uint32_t before = 0) {
  return libdeflate_crc32(before, bytes.data(), bytes.size());
}

}  // namespace

std::string file_header() {
  std::string header(kMagic);
  put_word(header, kFormat);
  return header;
}

BlockPacker::BlockPacker() : zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!zstd_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, kZstdLevel);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_windowLog, kZstdWindowLog);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_hashLog, kZstdTableLog);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_chainLog, kZstdTableLog);
}

void BlockPacker::pack(std::string_view records, std::uint64_t weight, bool is_fresh, std::string& out) {
  if (is_fresh) ZSTD_CCtx_reset(zstd_.get(), ZSTD_reset_session_only);
  std::string packed;
  ZSTD_inBuffer input{records.data(), records.size(), 0};
  for (std::size_t left = 1; left > 0;) {
    const std::size_t done = packed.size();
    packed.resize(done + ZSTD_compressBound(records.size()));
    ZSTD_outBuffer output{packed.data(), packed.size(), done};
    left = ZSTD_compressStream2(zstd_.get(), &output, &input, ZSTD_e_flush);
    if (ZSTD_isError(left) != 0)
      throw Error(fmt::format("cannot compress a recording: {}", ZSTD_getErrorName(left)));
    packed.resize(output.pos);
  }

  std::string body(1, is_fresh ? kFreshBlock : kFollowingBlock);
  put_number(body, packed.size());
  body += packed;
  body.resize(std::max<std::size_t>(body.size(), (records.size() + weight) / kMaxWeightPerByte + 1));

  // The checksum chains from block to block, so it also detects a missing or misplaced block.
  checksum_ = crc_of(body, is_fresh ? 0 : checksum_);
  std::string header;
  put_word(header, static_cast<std::uint32_t>(body.size()));
  put_word(header, checksum_);
  put_word(header, crc_of(header));
  out.append(header).append(body);
}

BlockUnpacker::BlockUnpacker() : zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!zstd_) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(zstd_.get(), ZSTD_d_windowLogMax, kMaxZstdWindowLog);
}

std::optional<Block> BlockUnpacker::unpack(std::string_view& bytes) {
  if (bytes.size() < kBlockHeaderBytes) return std::nullopt;
  std::string_view rest = bytes;
  const std::uint32_t size = take_word(rest);
  const std::uint32_t checksum = take_word(rest);
  // Without a check of its own, a damaged size would look like a recording that was cut short.
  if (take_word(rest) != crc_of(bytes.substr(0, kCheckedHeaderBytes)))
    throw Damage("a block's header fails its checksum");
  if (size == 0 || size > kMaxBlockBytes) throw Damage("a block has an impossible size");
  if (rest.size() < size) return std::nullopt;

  std::string_view body = take_bytes(rest, size);
  const bool is_fresh = body.front() == kFreshBlock;
  if (crc_of(body, is_fresh ? 0 : checksum_) != checksum) throw Damage("a block fails its checksum");
  checksum_ = checksum;
  body.remove_prefix(1);
  if (is_fresh) ZSTD_DCtx_reset(zstd_.get(), ZSTD_reset_session_only);
  const std::uint64_t allowed = size * kMaxWeightPerByte;
  const std::uint64_t packed_size = take_number(body);
  const std::string_view records =
      decompress(take_bytes(body, packed_size), std::min<std::uint64_t>(allowed, kMaxBlockBytes));
  bytes = rest;
  return Block{records, allowed - records.size(), is_fresh};
}

std::string_view BlockUnpacker::decompress(std::string_view packed, std::size_t limit) {
  if (room_ <= limit) records_ = std::make_unique_for_overwrite<char[]>(room_ = limit + 1);
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  ZSTD_outBuffer output{records_.get(), limit + 1, 0};
  while (input.pos < input.size && output.pos < output.size) {
    const std::size_t result = ZSTD_decompressStream(zstd_.get(), &output, &input);
    if (ZSTD_isError(result) != 0)
      throw Damage(fmt::format("a block cannot be unpacked ({})", ZSTD_getErrorName(result)));
  }
  if (output.pos > limit) throw Damage("a block unpacks to more than its size allows");
  return {records_.get(), output.pos};
}

}  // namespace rsvp::wire
