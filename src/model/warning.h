#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/topic.h"

namespace rsvp {

// Something that rsvp cannot deliver. Code that reacts to one goes by its code. model/warn.h makes them.
struct Warning {
  std::string code;  // a row of warning_table.h
  Topic topic = Topic::Sampling;
  std::vector<std::string> arguments;

  bool operator==(const Warning&) const = default;
};

bool is_known_warning(std::string_view code);

// The sentence, safe to print.
std::string text_of(const Warning& warning);

}  // namespace rsvp
