#include "capture/python/gil.h"

#include <pthread.h>

namespace rsvp {
namespace {

// Four words, and two pairs of a condition and its mutex.
constexpr std::uint64_t kGilBytes = 32 + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t));
constexpr std::size_t kMostPythonThreads = 65'536;
constexpr Duration kTimeBetweenSearches = std::chrono::milliseconds(200);
constexpr int kMostInterpreters = 256;

}  // namespace

// The main interpreter is the last in the list.
std::optional<Address> PythonGil::address(Tid tid) {
  const PythonLayout& layout = version_.walk;
  if (layout.runtime_gil != 0) return runtime_ + layout.runtime_gil;
  if (address_) return address_;
  const PythonObjects live = live_objects(process_, tid, version_);
  Address last;
  Address next = live.pointer_at(runtime_ + layout.runtime_interpreters);
  for (int i = 0; i < kMostInterpreters && next != Address{}; ++i)
    next = live.pointer_at((last = next) + layout.interpreter_next);
  const Address lock = last == Address{} ? last : live.pointer_at(last + layout.interpreter_gil);
  if (lock != Address{}) address_ = lock;
  return address_;
}

// No other call than futex() is given an address in there.
std::optional<Address> PythonGil::awaited_by(Tid tid, const Registers& registers) {
  const std::optional<Address> lock = address(tid);
  return lock && Address{registers[kArgumentRegisters[0]]} - *lock < kGilBytes ? lock : std::nullopt;
}

void PythonGil::note_thread(Tid tid, const ScriptStack& script) {
  if (threads_.size() > kMostPythonThreads) threads_.clear();
  threads_[script.thread.value] = tid;
}

// Without BPF or ptrace, a thread that only runs has no stacks with Python frames, and so it is looked for.
Tid PythonGil::holder_at(const ScriptStack& script, Timestamp time) {
  if (script.lock_holder == Address{}) return {};
  if (const auto known = threads_.find(script.lock_holder.value); known != threads_.end())
    return known->second;
  if (time < next_search_) return {};
  next_search_ = time + kTimeBetweenSearches;
  const Tid found = thread_with_id(script.lock_holder);
  if (found) threads_[script.lock_holder.value] = found;
  return found;
}

Tid PythonGil::present_holder() {
  const Tid main{process_.pid().value};
  const std::optional<Address> lock = address(main);
  const PythonObjects live = live_objects(process_, main, version_);
  if (!lock || live.value_at<std::int32_t>(*lock + PythonGilHolder + sizeof(PythonWord)) != 1) return {};
  return thread_with_id(live.pointer_at(live.pointer_at(*lock + PythonGilHolder) + version_.walk.thread_id));
}

Tid PythonGil::thread_with_id(Address id) const {
  for (const Tid tid : process_.threads()) {
    if (const auto block = thread_block_of(tid); block && *block - id < PythonThreadBlockBytes) return tid;
  }
  return {};
}

}  // namespace rsvp
