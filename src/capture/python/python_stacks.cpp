#include "capture/python/python_stacks.h"

#include <pthread.h>

#include <algorithm>

#include "capture/unwind/script_hosts.h"

namespace rsvp {
namespace {

// Four words, and two pairs of a condition and its mutex.
constexpr std::uint64_t kGilBytes = 32 + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t));
constexpr std::size_t kMostPythonThreads = 65'536;
constexpr Duration kThreadListLife = std::chrono::milliseconds(200);
constexpr int kMostInterpreters = 256;

}  // namespace

void PythonStacks::set_interpreter(std::shared_ptr<const LoadedBinary> binary) {
  binary_ = std::move(binary);
  module_ = binary_ ? modules_.of(process_, binary_->mapping) : nullptr;
  codes_.emplace(process_, modules_);
  native_frames_ = {};
  gil_.reset();
  threads_.clear();
  process_.python_frames().set_runtime(runtime());
}

std::optional<PythonRuntime> PythonStacks::runtime() const {
  if (!binary_) return std::nullopt;
  return PythonRuntime{binary_->address_of(python().runtime).value, python().version.walk};
}

PythonObjects PythonStacks::objects(Tid tid) const {
  return {python().version, [this, tid](Address address, std::span<std::byte> into) {
            // The thread may have ended.
            return process_.read_memory(tid, address, into) == into.size() ||
                   process_.read_memory({process_.pid().value}, address, into) == into.size();
          }};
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
  if (threads_.size() > kMostPythonThreads) threads_.clear();
  threads_[script.thread.value] = tid;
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

// The main interpreter is the last in the list.
std::optional<Address> PythonStacks::gil(Tid tid) {
  if (!binary_) return std::nullopt;
  const PythonVersion& version = python().version;
  const Address runtime = binary_->address_of(python().runtime);
  if (version.walk.runtime_gil != 0) gil_ = runtime + version.walk.runtime_gil;
  if (!gil_) {
    const PythonObjects live = objects(tid);
    Address last;
    Address next = live.pointer_at(runtime + version.walk.runtime_interpreters);
    for (int i = 0; i < kMostInterpreters && next != Address{}; ++i)
      next = live.pointer_at((last = next) + version.walk.interpreter_next);
    const Address lock = last == Address{} ? last : live.pointer_at(last + version.walk.interpreter_gil);
    if (lock != Address{}) gil_ = lock;
  }
  return gil_;
}

// No other call than futex() is given an address in there.
std::optional<Address> PythonStacks::awaited_gil(Tid tid, const Registers& registers) {
  const std::optional<Address> lock = gil(tid);
  return lock && Address{registers[kArgumentRegisters[0]]} - *lock < kGilBytes ? lock : std::nullopt;
}

// Without BPF or ptrace, a thread that only runs has no stacks with Python frames, and so it is looked for.
Tid PythonStacks::holder_of_gil(const ScriptStack& script, Timestamp time) {
  if (script.lock_holder == Address{}) return {};
  if (const auto known = threads_.find(script.lock_holder.value); known != threads_.end())
    return known->second;
  if (time < next_search_) return {};
  next_search_ = time + kThreadListLife;
  const Tid found = thread_with_id(script.lock_holder);
  return found ? threads_[script.lock_holder.value] = found : found;
}

Tid PythonStacks::holder_of_gil() {
  const Tid main{process_.pid().value};
  const std::optional<Address> lock = gil(main);
  if (!lock) return {};
  const PythonObjects live = objects(main);
  if (live.value_at<std::int32_t>(*lock + PythonGilHolder + 8) != 1) return {};
  const Address id =
      live.pointer_at(live.pointer_at(*lock + PythonGilHolder) + python().version.walk.thread_id);
  return thread_with_id(id);
}

Tid PythonStacks::thread_with_id(Address id) const {
  for (const Tid tid : process_.threads()) {
    if (const auto block = thread_block_of(tid); block && *block - id < PythonThreadBlockBytes) return tid;
  }
  return {};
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
  const auto self = live.value_at<std::uint64_t>(script.outermost_frame + python().version.frame_locals);
  auto name = live.text(live.attribute({self & ~std::uint64_t{7}}, "_name"));
  // After the thread's end, its frame may be another's.
  if (!name || !process_.probe(tid)->clock()) return std::nullopt;
  // The default is "Thread-7 (target)". Without the number, threads that do the same have the same name.
  if (name->starts_with("Thread-")) {
    const std::string_view rest =
        std::string_view(*name).substr(std::min(name->size(), name->find_first_not_of("0123456789", 7)));
    if (rest.empty()) return std::nullopt;
    if (rest.starts_with(" (") && rest.ends_with(')')) name = std::string(rest.substr(2, rest.size() - 3));
  }
  return name->empty() ? std::nullopt : name;
}

}  // namespace rsvp
