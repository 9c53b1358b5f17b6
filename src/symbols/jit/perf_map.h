#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/warning.h"
#include "platform/files/files.h"
#include "symbols/jit/growth_log.h"
#include "symbols/jit/jit_listing.h"

namespace rsvp {

// Reads a perf map, which need not exist yet. Its lines are "start size name" and carry no time, so each is
// dated by when it appeared. Anyone can write to /tmp, so the file counts only if it belongs to `owner` or to
// root.
class PerfMap {
 public:
  PerfMap(FileTree tree, std::string path, std::uint32_t owner)
      : tree_(std::move(tree)), path_(std::move(path)), owner_(owner) {}

  // Reads some of what is new. False if more is waiting.
  bool read(const AddJitListing& add);

  // Dates the lines of the next few seconds more exactly.
  void watch_closely();

  std::vector<Warning> take_warnings() { return std::exchange(warnings_, {}); }

 private:
  bool is_trusted(const RegularFile& file);
  bool continues_what_was_read(const RegularFile& file) const;
  void start_over(RegularFile file, const AddJitListing& add);

  FileTree tree_;
  std::string path_;
  std::uint32_t owner_;
  std::optional<GrowthLog> log_;
  std::uint64_t offset_ = 0;
  std::string last_bytes_;  // those before the offset
  Timestamp last_line_at_;
  std::optional<Timestamp> waited_since_;  // set if the next lines can be older than their write
  bool has_warned_ = false;
  std::vector<Warning> warnings_;
};

}  // namespace rsvp
