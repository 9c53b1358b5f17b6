#include "capture/unwind/script_hosts.h"

#include <algorithm>

namespace rsvp {

ScriptHosts hosts_by_address(const Unwound& native, const ScriptStack& script) {
  const std::vector<UnwoundFrame>& frames = native.frames;
  const auto holds = [&](std::size_t index, Address record) {
    return frames[index].stack_pointer != Address{} && index + 1 < frames.size() &&
           Range{frames[index].stack_pointer, frames[index + 1].stack_pointer}.contains(record);
  };
  std::vector<std::size_t> hosts;
  std::size_t host = 0;
  for (std::size_t i = 0; i < script.entries.size(); ++i) {
    if (!script.entries[i].is_record()) continue;
    while (host < frames.size() && !holds(host, script.entries[i].object)) ++host;
    if (host == frames.size() && native.end == StackEnd::Entry) return std::nullopt;
    hosts.resize(i + 1, host);
    host = std::min(host + 1, frames.size());
  }
  hosts.resize(script.entries.size(), frames.size());
  return hosts;
}

// They are paired from the inside, since a coroutine library leaves the native frames of another coroutine on
// the outside. But a single one too many is the innermost, which has not linked its frame yet, or no longer.
ScriptHosts hosts_by_count(const Unwound& native, std::span<const std::size_t> evaluators,
                           const ScriptStack& script) {
  const std::size_t count = script.entries.size();
  if (native.end == StackEnd::Entry && evaluators.size() < count) return std::nullopt;
  if (native.end == StackEnd::Entry && !script.is_cut && evaluators.size() == count + 1)
    evaluators = evaluators.subspan(1);
  std::vector<std::size_t> hosts(evaluators.begin(), evaluators.end());
  hosts.resize(count, native.frames.size());
  return hosts;
}

}  // namespace rsvp
