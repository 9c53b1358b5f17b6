#include "analysis/query.h"

namespace rsvp {

bool matches(const Thread& thread, const std::string& name_or_tid) {
  // Linux keeps the first 15 bytes of the name that a program gives a thread.
  constexpr std::size_t kKeptBytes = 15;
  return thread.name == name_or_tid ||
         (thread.name.size() == kKeptBytes && name_or_tid.starts_with(thread.name)) ||
         (thread.tid && std::to_string(thread.tid.value) == name_or_tid);
}

bool matches(const Function& function, const std::string& name) {
  return function.name == name || function.full_name == name;
}

}  // namespace rsvp
