#include "platform/linux/proc/maps.h"

#include <sys/sysmacros.h>

#include <algorithm>

#include "platform/linux/proc/procfs.h"

namespace rsvp::procfs {

std::vector<MapsLine> parse_maps(std::string_view text) {
  std::vector<MapsLine> lines;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');

    const std::string_view range = take_word(line);
    const std::string_view rights = take_word(line);
    const std::string_view offset = take_word(line);
    const std::string_view device = take_word(line);
    const std::string_view inode = take_word(line);
    if (rights.size() < 3 || inode.empty()) continue;
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ')));
    lines.push_back(
        {.range = {{to_number(range, 16)}, {to_number(range.substr(range.find('-') + 1), 16)}},
         .readable = rights[0] == 'r',
         .writable = rights[1] == 'w',
         .executable = rights[2] == 'x',
         .file_offset = to_number(offset, 16),
         .inode = to_number(inode),
         .path = line,
         .device = makedev(to_number(device, 16), to_number(device.substr(device.find(':') + 1), 16))});
  }
  return lines;
}

CodeMapping to_code_mapping(const MapsLine& line) {
  if (line.inode != 0 && line.path.starts_with('/')) {
    return {line.range,
            CodeMapping::Kind::File,
            line.file_offset,
            line.inode,
            std::string(without_deleted_mark(line.path)),
            line.device};
  }
  if (line.path == "[vdso]" || line.path == "[vsyscall]" || line.path == "[uprobes]") {
    return {.range = line.range, .kind = CodeMapping::Kind::Kernel, .path = std::string(line.path)};
  }
  return {.range = line.range};
}

}  // namespace rsvp::procfs
