#include "platform/linux/bpf/script_records.h"

#include <bpf/bpf.h>

#include <cstddef>

#include "platform/linux/bpf/bpf_record.h"
#include "platform/linux/bpf/program/python_shared.h"
#include "platform/python/frame_reader.h"

namespace rsvp {

static_assert(offsetof(PythonWalk, entries) - offsetof(PythonWalk, thread_id) ==
              sizeof(BpfScriptFrames) - offsetof(BpfScriptFrames, thread_id));

bool ScriptRecords::add(std::span<const std::byte> record) {
  const BpfHeader& header = header_of(record);
  if (header.kind != BpfScriptCopied && header.kind != BpfScriptWalked) return false;
  const std::pair key(header.time, Tid{header.tid});
  newer_.insert(older_.extract(key));
  ScriptStack& stack = newer_[key];
  if (header.kind == BpfScriptCopied) {
    const auto& memory = *reinterpret_cast<const BpfScriptMemory*>(record.data());
    const auto bytes = record.subspan(sizeof memory, memory.size);
    stack.copies.push_back({{memory.address}, {bytes.begin(), bytes.end()}});
    return true;
  }
  const auto& frames = *reinterpret_cast<const BpfScriptFrames*>(record.data());
  const std::span entries(reinterpret_cast<const PythonEntry*>(&frames + 1),
                          (record.size() - sizeof frames) / sizeof(PythonEntry));
  std::vector<ScriptStack::Copy> copies = std::move(stack.copies);
  stack = to_script_stack(frames, entries);
  stack.copies = std::move(copies);
  return true;
}

ScriptStack ScriptRecords::take(std::uint64_t time, Tid thread) {
  auto found = newer_.extract({time, thread});
  if (!found) found = older_.extract({time, thread});
  return found ? std::move(found.mapped()) : ScriptStack{};
}

void set_python_in_map(int map, Pid pid, const std::optional<PythonRuntime>& runtime, bool keeps_known) {
  if (runtime) {
    const BpfPython python{.runtime = *runtime};
    bpf_map_update_elem(map, &pid.value, &python, keeps_known ? BPF_NOEXIST : BPF_ANY);
  } else {
    bpf_map_delete_elem(map, &pid.value);
  }
}

}  // namespace rsvp
