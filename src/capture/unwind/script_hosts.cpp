#include "capture/unwind/script_hosts.h"

#include <algorithm>

namespace rsvp {

ScriptHosts hosts_by_address(const Unwound& native, std::span<const std::size_t> evaluators,
                             const ScriptStack& script, std::size_t innermost) {
  const std::vector<UnwoundFrame>& frames = native.frames;
  const auto holds = [&](std::size_t index, Address record) {
    return frames[index].stack_pointer != Address{} && index + 1 < frames.size() &&
           Range{frames[index].stack_pointer, frames[index + 1].stack_pointer}.contains(record);
  };
  std::vector<std::size_t> hosts;
  for (std::size_t host = 0; hosts.size() < script.entries.size(); host = std::min(host + 1, frames.size())) {
    auto entry = script.entries.begin() + std::ssize(hosts);
    for (; entry != script.entries.end() && entry->is_suspended; ++entry)
      hosts.push_back(hosts.empty() ? innermost : hosts.back());
    const auto record = std::ranges::find_if(entry, script.entries.end(), &ScriptStack::Entry::is_record);
    if (record != script.entries.end()) {
      while (host < frames.size() && !holds(host, record->object)) ++host;
    } else {
      // The script's stack was cut before their record.
      const auto next = std::ranges::lower_bound(evaluators, host);
      host = next == evaluators.end() ? frames.size() : *next;
    }
    if (host == frames.size() && native.end == StackEnd::Entry) return std::nullopt;
    hosts.resize(
        std::min(script.entries.size(), static_cast<std::size_t>(record - script.entries.begin()) + 1), host);
  }
  return hosts;
}

// They are paired from the inside, since a coroutine library leaves the native frames of another coroutine on
// the outside. But a single one too many is the innermost, which has not linked its frame yet, or no longer.
ScriptHosts hosts_by_count(const Unwound& native, std::span<const std::size_t> evaluators,
                           const ScriptStack& script, std::size_t innermost) {
  const auto running =
      static_cast<std::size_t>(std::ranges::count(script.entries, false, &ScriptStack::Entry::is_suspended));
  const bool is_whole = !script.is_cut && !script.entries.back().is_suspended;
  if (native.end == StackEnd::Entry && evaluators.size() < running) return std::nullopt;
  std::size_t next = native.end == StackEnd::Entry && is_whole && evaluators.size() == running + 1 ? 1 : 0;
  std::vector<std::size_t> hosts;
  hosts.reserve(script.entries.size());
  for (const ScriptStack::Entry& entry : script.entries) {
    if (entry.is_suspended) {
      hosts.push_back(hosts.empty() ? innermost : hosts.back());
    } else {
      hosts.push_back(next < evaluators.size() ? evaluators[next++] : native.frames.size());
    }
  }
  return hosts;
}

}  // namespace rsvp
