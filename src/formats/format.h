#pragma once

#include <array>
#include <string>
#include <string_view>

#include "formats/report.h"

namespace rsvp {

struct Format {
  std::string_view name;
  std::string_view ending;
  std::string (*write)(const Report&);
};

// The first is the default.
inline constexpr std::array kFormats{
    Format{"text", ".txt", text_report},
    Format{"json", ".json", json_report},
    Format{"folded", ".folded", folded_report},
};

}  // namespace rsvp
