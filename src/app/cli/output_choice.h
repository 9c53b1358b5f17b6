#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"

// Which format each output gets. A name or an ending that fits none is a UsageError.
namespace rsvp {

struct OutputChoice {
  std::string path;  // "-" is standard output
  const Format* format = &kFormats.front();
};

// All names, or all endings, with commas between them.
std::string list_of_formats(std::string_view Format::* field);

const Format* parse_format(const std::string& name);

// `chosen` is for paths without a format's own ending, and may be null.
std::vector<OutputChoice> parse_outputs(std::vector<std::string> paths, const Format* chosen);

}  // namespace rsvp
