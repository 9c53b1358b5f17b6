#include "capture/python/python_stacks.h"

#include <algorithm>

#include "capture/python/thread_name.h"
#include "capture/unwind/script_hosts.h"

namespace rsvp {

void PythonStacks::set_interpreter(std::shared_ptr<const LoadedBinary> binary) {
  binary_ = std::move(binary);
  module_ = binary_ ? modules_.of(process_, binary_->mapping) : nullptr;
  codes_.emplace(process_, modules_);
  native_frames_ = {};
  gil_.reset();
  if (binary_) gil_.emplace(process_, python().version, binary_->address_of(python().runtime));
  process_.python_frames().set_runtime(runtime());
}

std::optional<PythonRuntime> PythonStacks::runtime() const {
  if (!binary_) return std::nullopt;
  return PythonRuntime{binary_->address_of(python().runtime).value, python().version.walk};
}

void PythonStacks::read_names(Tid tid, const ScriptStack& script) {
  for (const ScriptStack::Entry& entry : script.entries) {
    if (binary_ && !entry.is_record()) codes_->find(entry, script, objects(tid));
  }
}

PythonStacks::NativeFrame PythonStacks::look_at(const UnwoundFrame& frame) {
  const ModuleAddress address{frame.address.value - binary_->load_bias};
  return native_frames_.find_or_insert(frame.location.value, [&]() -> NativeFrame {
    if (!binary_->file->is_code(address) || !python().hides(address)) return {};
    modules_.make_ready(process_, *module_, binary_->mapping);
    return {modules_.hidden_location(process_, *module_, address), python().evaluates_at(address)};
  });
}

// The stubs of -X perf would show each function a second time, and the code of Python's JIT is its own too.
bool PythonStacks::is_generated_by_interpreter(const Unwound& native, std::size_t index) {
  const std::vector<UnwoundFrame>& frames = native.frames;
  return modules_.is_generated(frames[index].location) && index + 1 < frames.size() &&
         look_at(frames[index + 1]).hidden && (index == 0 || look_at(frames[index - 1]).hidden);
}

bool PythonStacks::merge(Tid tid, const Unwound& native, const ScriptStack& script, bool shows_innermost,
                         std::vector<LocationId>& frames) {
  if (!binary_ || script.entries.empty() || native.frames.empty()) return false;
  const std::size_t count = native.frames.size();
  gil_->note_thread(tid, script);
  std::vector<std::size_t> evaluators;
  std::size_t innermost = count;
  for (std::size_t i = 0; i < count; ++i) {
    const NativeFrame its = look_at(native.frames[i]);
    if (its.evaluates) evaluators.push_back(i);
    if (its.hidden) innermost = std::min(innermost, i);
  }
  const ScriptHosts hosts = python().version.walk.least_entry_mark == 0
                                ? hosts_by_count(native, evaluators, script, innermost)
                                : hosts_by_address(native, evaluators, script, innermost);
  const auto is_interpreter = [&](std::size_t host) {
    return host == count || look_at(native.frames[host]).hidden;
  };
  if (!hosts || !std::ranges::all_of(*hosts, is_interpreter)) {
    if (!script.copies.empty()) read_names(tid, script);
    return false;
  }

  // Innermost first. Python frames go just outside their host, which then looks like a function that they
  // call.
  const PythonObjects live = objects(tid);
  std::vector<LocationId> merged;
  std::size_t next = 0;
  for (std::size_t i = 0; i <= count; ++i) {
    if (i < count && !is_generated_by_interpreter(native, i)) {
      const LocationId hidden = look_at(native.frames[i]).hidden;
      merged.push_back(hidden && (!shows_innermost || i >= hosts->front()) ? hidden : frames[count - 1 - i]);
    }
    for (; next < hosts->size() && (*hosts)[next] == i; ++next) {
      const ScriptStack::Entry& entry = script.entries[next];
      if (entry.is_record()) continue;
      PythonCode* code = codes_->find(entry, script, live);
      if (code == nullptr) {
        merged.push_back(modules_.placeholder(process_, kUnknownScriptName));
      } else if (!code->is_trampoline()) {
        merged.push_back(codes_->location(*code, entry, python().version));
      }
    }
  }
  frames.assign(merged.rbegin(), merged.rend());
  return true;
}

void PythonStacks::end_with_gil(const Unwound& native, bool has_script, std::vector<LocationId>& frames) {
  const auto caller = std::ranges::find_if(
      native.frames, [this](const UnwoundFrame& frame) { return static_cast<bool>(look_at(frame).hidden); });
  if (caller != native.frames.end())
    frames.resize(frames.size() - static_cast<std::size_t>(caller - native.frames.begin()));
  // Without Python frames, the calls that take the GIL would pass for the place of the wait.
  auto frame = frames.rbegin();
  for (auto own = caller; !has_script && own != native.frames.end(); ++own, ++frame) {
    const NativeFrame its = look_at(*own);
    if (!its.hidden || its.evaluates) break;
    *frame = its.hidden;
  }
  frames.push_back(modules_.placeholder(process_, kGilName));
}

// The outermost frame of such a thread is a method of its Thread object.
std::optional<std::string> PythonStacks::thread_name(Tid tid, const ScriptStack& script) {
  const auto outermost = std::find_if(script.entries.rbegin(), script.entries.rend(),
                                      std::not_fn(&ScriptStack::Entry::is_record));
  if (!binary_ || outermost == script.entries.rend()) return std::nullopt;
  const PythonObjects live = objects(tid);
  const PythonCode* code = codes_->find(*outermost, script, live);
  if (code == nullptr || !code->starts_a_thread()) return std::nullopt;
  const auto name = name_of_python_thread(live, script.outermost_frame);
  // After the thread's end, its frame may be another's.
  return name && process_.probe(tid)->clock() ? name : std::nullopt;
}

}  // namespace rsvp
