#include "analysis/profile/query.h"

#include <algorithm>

#include "base/text.h"

namespace rsvp {

bool includes(const Query& query, const Thread& thread) {
  if (query.only_thread) return thread.id == query.only_thread;
  const auto is_named = [&](const std::string& name) { return matches(thread, name); };
  return std::ranges::count(query.excluded_threads, thread.id) == 0 &&
         (query.threads.empty() || std::ranges::any_of(query.threads, is_named));
}

bool matches(const Thread& thread, const std::string& name_or_tid) {
  // Linux keeps the first 15 bytes of the name that a program gives a thread.
  constexpr std::size_t kKeptBytes = 15;
  return thread.name == name_or_tid ||
         (thread.name.size() == kKeptBytes && name_or_tid.starts_with(thread.name)) ||
         (thread.tid && std::to_string(thread.tid.value) == name_or_tid);
}

bool matches(const Function& function, const std::string& name) {
  const auto has_it = [&](std::string_view shown) {
    return shown == name || (shown.find(name) != std::string_view::npos &&
                             std::ranges::count(alternatives_in(shown), name) > 0);
  };
  return has_it(function.name) || has_it(function.full_name);
}

}  // namespace rsvp
