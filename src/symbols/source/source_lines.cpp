#include "symbols/source/source_lines.h"

#include <algorithm>

#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kTabColumns = 4;
constexpr std::size_t kMaxSourceColumns = 1000;
constexpr std::size_t kMaxSourceLines = 1'000'000;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string displayable_line(std::string_view bytes) {
  std::string line;
  for (std::size_t column = 0; !bytes.empty(); ++column) {
    if (column >= kMaxSourceColumns) {
      line += "…";
      break;
    }
    const std::size_t size = decode_utf8(bytes).value_or(DecodedCharacter{.bytes = 1}).bytes;
    if (bytes[0] == '\t') {
      const std::size_t spaces = kTabColumns - (column % kTabColumns);
      line.append(spaces, ' ');
      column += spaces - 1;
    } else if (bytes[0] == '\f') {
      line += ' ';
    } else {
      line += bytes.substr(0, size);
    }
    bytes.remove_prefix(size);
  }
  return printable(line);
}

}  // namespace

std::vector<std::string> split_source_lines(std::string_view bytes) {
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  std::vector<std::string> lines;
  while (!bytes.empty() && lines.size() < kMaxSourceLines) {
    // Compilers count a lone carriage return as a line's end too.
    const std::size_t end = std::min(bytes.find_first_of("\r\n"), bytes.size());
    lines.push_back(displayable_line(bytes.substr(0, end)));
    bytes.remove_prefix(end);
    bytes.remove_prefix(bytes.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, bytes.size()));
  }
  return lines;
}

}  // namespace rsvp
