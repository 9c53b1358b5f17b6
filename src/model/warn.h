#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "model/warning.h"
#include "model/warning_table.h"

namespace rsvp {

// A code that is not in the table does not compile.
class WarningCode {
 public:
  consteval WarningCode(const char* code)
      : type_(&kWarningTypes.at(std::ranges::find(kWarningTypes, code, &WarningType::code) -
                                kWarningTypes.begin())) {}

  const WarningType& type() const { return *type_; }

 private:
  const WarningType* type_;
};

template <class... Arguments>
Warning warning(WarningCode code, const Arguments&... arguments) {
  return {std::string(code.type().code), code.type().topic, {fmt::to_string(arguments)...}};
}

inline bool has_code(const Warning& warning, WarningCode code) {
  return warning.code == code.type().code;
}

}  // namespace rsvp
