#pragma once

#include <string_view>

namespace rsvp::preload {

// The first entry that starts with `name`, which includes its "=". Shells define a getenv() of their own.
template <class Entry>
Entry* find_variable(Entry* environment, std::string_view name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (std::string_view(*environment).starts_with(name)) return environment;
  }
  return nullptr;
}

}  // namespace rsvp::preload
