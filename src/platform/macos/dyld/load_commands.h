#pragma once

#include <mach-o/loader.h>

#include <array>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/files/files.h"
#include "platform/macos/mach/task_memory.h"

// As much of Mach-O as it takes to tell what is loaded where. The target can write all of it.
namespace rsvp::macos {

using Uuid = std::array<std::uint8_t, 16>;

// A structure among load commands, and its offset from the Mach header.
template <class Command>
struct Placed {
  Command command;
  std::size_t offset = 0;
};

class LoadCommands {
 public:
  // Nothing unless a whole 64-bit header is there, with commands that stay within their bounds.
  static std::optional<LoadCommands> in(const TaskMemory& memory, Address header);
  static std::optional<LoadCommands> in(const RegularFile& file, std::uint64_t slice);

  const std::string& bytes() const { return bytes_; }  // from the header on
  bool is_in_shared_cache() const { return (read_at<mach_header_64>(0).flags & MH_DYLIB_IN_CACHE) != 0; }
  std::optional<Uuid> uuid() const;
  std::optional<segment_command_64> segment(std::string_view name) const;
  const std::vector<Placed<load_command>>& all() const { return commands_; }

  // Those of this kind that are long enough for the structure.
  template <class Command>
  std::vector<Placed<Command>> all_of(std::uint32_t kind) const {
    std::vector<Placed<Command>> found;
    for (const auto& [head, offset] : commands_) {
      if (head.cmd == kind && head.cmdsize >= sizeof(Command))
        found.push_back({read_at<Command>(offset), offset});
    }
    return found;
  }

  // The caller has checked the bounds.
  template <class Value>
  Value read_at(std::size_t offset) const {
    Value value;
    std::memcpy(&value, &bytes_[offset], sizeof value);
    return value;
  }

 private:
  static std::optional<LoadCommands> read_with(const std::function<std::string(std::size_t)>& first_bytes);

  std::string bytes_;
  std::vector<Placed<load_command>> commands_;
};

std::string_view name_of_segment(const segment_command_64& segment);

struct Slice {
  std::uint64_t offset = 0;
  cpu_type_t cpu = 0;
};
// One for a thin file, and none for one that is not Mach-O.
std::vector<Slice> slices_of(const RegularFile& file);

}  // namespace rsvp::macos
