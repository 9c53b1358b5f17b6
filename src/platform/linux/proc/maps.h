#pragma once

#include <string_view>
#include <vector>

#include "platform/process/mapping.h"

namespace rsvp::procfs {

// A line of /proc/PID/maps. It points into the text that was parsed.
struct MapsLine {
  Range<Address> range;
  bool readable = false;
  bool writable = false;
  bool executable = false;
  std::uint64_t file_offset = 0;
  std::uint64_t inode = 0;
  std::string_view path;
  std::uint64_t device = 0;
};

std::vector<MapsLine> parse_maps(std::string_view text);

// perf's records name mappings in the same way, and share this.
CodeMapping to_code_mapping(const MapsLine& line);

}  // namespace rsvp::procfs
