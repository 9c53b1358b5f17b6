#include "analysis/profile/query.h"

#include <algorithm>

#include "base/text.h"

namespace rsvp {
namespace {

bool is_called(const std::string& kept_name, const std::string& name) {
  // Linux keeps the first 15 bytes of the name of a thread or a process.
  constexpr std::size_t kKeptBytes = 15;
  return kept_name == name || (kept_name.size() == kKeptBytes && name.starts_with(kept_name));
}

template <class Named>
bool matches_any(const Named& named, const std::vector<std::string>& names) {
  return std::ranges::any_of(names, [&](const std::string& name) { return matches(named, name); });
}

}  // namespace

bool includes(const Snapshot& snapshot, const Query& query, const Thread& thread) {
  if (query.only_thread) return thread.id == query.only_thread;
  return std::ranges::count(query.excluded_threads, thread.id) == 0 &&
         (query.threads.empty() || matches_any(thread, query.threads)) &&
         (!query.filters_processes() || includes(query, snapshot.process_of(thread)));
}

bool includes(const Query& query, const ProcessRecord& process) {
  return (query.processes.empty() || matches_any(process, query.processes)) &&
         !matches_any(process, query.excluded_processes);
}

bool matches(const ProcessRecord& process, const std::string& name_or_pid) {
  return is_called(process.name, name_or_pid) ||
         (process.target.pid && std::to_string(process.target.pid.value) == name_or_pid);
}

bool matches(const Thread& thread, const std::string& name_or_tid) {
  return is_called(thread.name, name_or_tid) ||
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
