#include "model/warning.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "model/warning_table.h"

namespace rsvp {

bool is_known_warning(std::string_view code) {
  return std::ranges::count(kWarningTypes, code, &WarningType::code) > 0;
}

std::string text_of(const Warning& warning) {
  const auto* type = std::ranges::find(kWarningTypes, warning.code, &WarningType::code);
  if (type == kWarningTypes.end()) return printable(warning.code);
  // A recording may hold too few arguments.
  std::vector<std::string> given = warning.arguments;
  given.resize(5);
  return printable(
      fmt::format(fmt::runtime(type->sentence), given[0], given[1], given[2], given[3], given[4]));
}

}  // namespace rsvp
