#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "platform/files/files.h"
#include "symbols/byte_reader.h"
#include "symbols/jit/growth_log.h"
#include "symbols/jit/jit_listing.h"

namespace rsvp {

// A runtime announces its jitdump file by mapping it as code, under such a name as jit-1234.dump.
bool is_jitdump_path(std::string_view path);

// Reads a jitdump file, as tools/perf/Documentation/jitdump-specification.txt in Linux describes it.
class Jitdump {
 public:
  explicit Jitdump(RegularFile file) : log_(std::move(file)) {}

  std::uint64_t inode() const { return log_.file().inode; }

  // Reads some of what is new. False if more is waiting.
  bool read(const AddJitListing& add);

 private:
  void read_header();
  TimeBounds time_of_record(std::uint64_t stamp);
  void read_load(ByteReader fields, TimeBounds time, const AddJitListing& add);
  JitLines lines_of(CodeRange code) const;

  GrowthLog log_;
  std::uint64_t offset_ = 0;  // zero until there is a valid header
  bool is_damaged_ = false;
  bool counts_cycles_ = false;
  std::uint64_t line_address_bias_ = 0;
  std::string debug_info_;  // the record for the code that is loaded next
};

}  // namespace rsvp
