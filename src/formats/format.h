#pragma once

#include <array>
#include <string>
#include <string_view>

#include "formats/report.h"

namespace rsvp {

struct Format {
  std::string_view name;
  std::string_view ending;
  std::string (*write)(const Report&);  // null for a recording, which is written as the run goes

  constexpr bool is_recording() const { return write == nullptr; }
};

// The first is the default.
inline constexpr std::array kFormats{
    Format{"text", ".txt", text_report},
    Format{"json", ".json", json_report},
    Format{"folded", ".folded", folded_report},
    Format{"rsvp", ".rsvp", nullptr},
};

}  // namespace rsvp
