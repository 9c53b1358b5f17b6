#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rsvp {

// A source file's lines as printable UTF-8, with tabs expanded and very long lines cut.
std::vector<std::string> split_source_lines(std::string_view bytes);

}  // namespace rsvp
