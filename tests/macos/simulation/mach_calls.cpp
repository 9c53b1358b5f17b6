#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "macos/simulation/mac.h"
#include "simulated_cpu.h"

namespace {

using namespace rsvp;
using namespace rsvp::simulation;

// A port's name tells what it is of.
constexpr mach_port_t kOwnTask = 0x103;
constexpr mach_port_t kFirstTask = 0x1000;
constexpr mach_port_t kFirstThread = 0x2000;
constexpr mach_port_t kFirstToken = 0x10000;

template <class Body>
kern_return_t call(std::string_view name, Body body) {
  const auto around = change([](Mac& mac) { return mac.around_call; });
  if (around) around(name, false);
  const kern_return_t result = change([&](Mac& mac) -> kern_return_t {
    ++mac.calls[name];
    return mac.failing_calls.contains(name) ? KERN_FAILURE : body(mac);
  });
  if (around) around(name, true);
  return result;
}

kern_return_t misuse(Mac& mac, std::string what, kern_return_t result = KERN_INVALID_ARGUMENT) {
  mac.misuses.push_back(std::move(what));
  return result;
}

bool holds(Mac& mac, mach_port_t name) {
  if (!mac.rights.contains(name) && MACH_PORT_VALID(name)) misuse(mac, "a name is used without a right");
  return mac.rights.contains(name);
}

void release(Mac& mac, mach_port_t name) {
  if (--mac.rights[name] == 0) mac.rights.erase(name);
}

template <class Body>
kern_return_t on_task(std::string_view name, mach_port_t task, Body body) {
  return call(name, [&](Mac& mac) -> kern_return_t {
    const bool lives = holds(mac, task) && mac.target_lives() && task == kFirstTask + mac.shared->program;
    return lives ? body(mac) : MACH_SEND_INVALID_DEST;
  });
}

template <class Body>
kern_return_t on_thread(std::string_view name, thread_act_t port, Body body) {
  return call(name, [&](Mac& mac) -> kern_return_t {
    const std::size_t index = port - kFirstThread;
    if (!holds(mac, port) || !mac.lives(mac.threads.at(index))) return MACH_SEND_INVALID_DEST;
    return body(mac, mac.threads[index], mac.shared->suspensions.at(index));
  });
}

template <class Value>
kern_return_t hand_out(Mac& mac, const Value& value, void* answer, const mach_msg_type_number_t* words) {
  if (*words * sizeof(natural_t) < sizeof value) return misuse(mac, "too little room for an answer");
  std::memcpy(answer, &value, sizeof value);
  return KERN_SUCCESS;
}

int run_state_of(const MacThread& thread, bool is_held) {
  if (thread.doing == MacThread::Doing::Paging) return TH_STATE_UNINTERRUPTIBLE;
  return thread.doing == MacThread::Doing::Waiting || is_held ? TH_STATE_WAITING : TH_STATE_RUNNING;
}

// The one that holds the address, or else the next.
MacMemory::const_iterator region_from(const MacMemory& memory, Address address) {
  const auto next = memory.upper_bound(address);
  const bool is_within =
      next != memory.begin() && address - std::prev(next)->first < std::prev(next)->second.bytes.size();
  return is_within ? std::prev(next) : next;
}

kern_return_t copy_from(const MacMemory& memory, Address from, std::span<char> into) {
  while (!into.empty()) {
    const auto region = region_from(memory, from);
    if (region == memory.end() || region->first > from || (region->second.protection & VM_PROT_READ) == 0)
      return KERN_INVALID_ADDRESS;
    const std::size_t count = region->second.bytes.copy(into.data(), into.size(), from - region->first);
    ++region->second.reads;
    into = into.subspan(count);
    from = from + count;
  }
  return KERN_SUCCESS;
}

}  // namespace

mach_port_t mach_task_self() {
  return kOwnTask;
}

kern_return_t mach_timebase_info(mach_timebase_info_data_t* base) {
  *base = change([](Mac& mac) { return mac.timebase; });
  return KERN_SUCCESS;
}

kern_return_t mach_port_deallocate(mach_port_t /*space*/, mach_port_t name) {
  return change([&](Mac& mac) {
    if (!holds(mac, name)) return KERN_INVALID_NAME;
    release(mac, name);
    return KERN_SUCCESS;
  });
}

kern_return_t vm_deallocate(mach_port_t /*task*/, vm_address_t address, vm_size_t size) {
  return change([&](Mac& mac) {
    const auto array = mac.arrays.extract(address);
    const bool fits = array && array.mapped().size() * sizeof(thread_act_t) == size;
    return fits ? KERN_SUCCESS : misuse(mac, "the wrong memory is deallocated");
  });
}

kern_return_t task_for_pid(mach_port_t /*self*/, int pid, mach_port_t* task) {
  return call("task_for_pid", [&](Mac& mac) {
    if (pid != kTargetPid.value || !mac.target_lives() || !mac.gives_task ||
        (mac.is_fork && !mac.gives_task_to_forks))
      return KERN_FAILURE;
    ++mac.rights[*task = kFirstTask + mac.shared->program];
    if (mac.is_fork) mac.shared->last_fork_with_task = getpid();
    return KERN_SUCCESS;
  });
}

kern_return_t pid_for_task(mach_port_t task, int* pid) {
  return on_task("pid_for_task", task, [&](Mac&) {
    *pid = kTargetPid.value;
    return KERN_SUCCESS;
  });
}

kern_return_t task_info(mach_port_t task, natural_t flavor, integer_t* answer,
                        mach_msg_type_number_t* words) {
  if (flavor == TASK_EVENTS_INFO) change([](Mac& mac) { ++mac.calls["TASK_EVENTS_INFO"]; });
  return on_task("task_info", task, [&](Mac& mac) {
    if (flavor == TASK_EVENTS_INFO) return hand_out(mac, mac.events, answer, words);
    if (flavor == TASK_DYLD_INFO) return hand_out(mac, task_dyld_info{mac.image_infos.value}, answer, words);
    return misuse(mac, "an unknown flavor of task_info");
  });
}

kern_return_t task_threads(mach_port_t task, thread_act_array_t* array, mach_msg_type_number_t* count) {
  return on_task("task_threads", task, [&](Mac& mac) {
    std::vector<thread_act_t> names;
    for (unsigned i = 0; i < mac.threads.size(); ++i) {
      if (mac.lives(mac.threads[i])) ++mac.rights[names.emplace_back(kFirstThread + i)];
    }
    names.push_back(MACH_PORT_NULL);  // as for a thread that is being torn down
    *array = names.data();
    *count = static_cast<mach_msg_type_number_t>(names.size());
    mac.arrays[reinterpret_cast<vm_address_t>(*array)] = std::move(names);
    return KERN_SUCCESS;
  });
}

kern_return_t task_suspend2(mach_port_t task, task_suspension_token_t* token) {
  return on_task("task_suspend2", task, [&](Mac& mac) {
    ++mac.shared->task_suspensions;
    ++mac.rights[*token = kFirstToken + mac.next_token++];
    return KERN_SUCCESS;
  });
}

kern_return_t task_resume2(task_suspension_token_t token) {
  return call("task_resume2", [&](Mac& mac) {
    if (!holds(mac, token)) return MACH_SEND_INVALID_DEST;
    --mac.shared->task_suspensions;
    if (!mac.target_lives()) return MACH_SEND_INVALID_DEST;  // and the dead name stays
    release(mac, token);
    return KERN_SUCCESS;
  });
}

kern_return_t thread_info(thread_act_t port, natural_t flavor, integer_t* answer,
                          mach_msg_type_number_t* words) {
  return on_thread("thread_info", port, [&](Mac& mac, MacThread& thread, std::atomic<int>& suspensions) {
    if (flavor == THREAD_IDENTIFIER_INFO)
      return hand_out(mac, thread_identifier_info{thread.id}, answer, words);
    if (flavor == THREAD_EXTENDED_INFO) {
      thread_extended_info info{};
      thread.name.copy(info.pth_name, sizeof info.pth_name);
      return hand_out(mac, info, answer, words);
    }
    if (flavor != THREAD_BASIC_INFO) return misuse(mac, "an unknown flavor of thread_info");
    const auto microseconds = thread.counted_cpu_time / std::chrono::microseconds(1);
    const thread_basic_info info{
        .user_time = {static_cast<int>(microseconds / 1'000'000), static_cast<int>(microseconds % 1'000'000)},
        .run_state = run_state_of(thread, suspensions + mac.shared->task_suspensions > 0),
        .suspend_count = suspensions};
    return hand_out(mac, info, answer, words);
  });
}

kern_return_t thread_get_state(thread_act_t port, int flavor, natural_t* answer,
                               mach_msg_type_number_t* words) {
  return on_thread("thread_get_state", port, [&](Mac& mac, MacThread& thread, std::atomic<int>&) {
    if (flavor != kStateFlavor) return misuse(mac, "another CPU's thread state");
    return hand_out(mac, state_of(thread.registers), answer, words);
  });
}

kern_return_t thread_suspend(thread_act_t port) {
  return on_thread("thread_suspend", port, [&](Mac&, MacThread& thread, std::atomic<int>& suspensions) {
    if (suspensions++ == 0 && thread.doing == MacThread::Doing::Running)
      thread.cpu_time += std::chrono::microseconds(2);  // until the interrupt arrives
    return KERN_SUCCESS;
  });
}

kern_return_t thread_resume(thread_act_t port) {
  return on_thread("thread_resume", port, [&](Mac& mac, MacThread&, std::atomic<int>& suspensions) {
    if (mac.is_fork) ++mac.shared->resumes_by_forks;
    if (suspensions == 0) return misuse(mac, "a thread is resumed that was not suspended", KERN_FAILURE);
    --suspensions;
    return KERN_SUCCESS;
  });
}

kern_return_t vm_read_overwrite(mach_port_t task, vm_address_t from, vm_size_t size, vm_address_t to,
                                vm_size_t* copied) {
  const std::span into(reinterpret_cast<char*>(to), size);
  *copied = size;
  if (task == kOwnTask) return change([&](Mac& mac) { return copy_from(mac.own_memory, {from}, into); });
  return on_task("vm_read_overwrite", task, [&](Mac& mac) {
    if (size > 2 * vm_page_size) misuse(mac, "a read makes the target's pages copy-on-write");
    return copy_from(mac.memory, {from}, into);
  });
}

kern_return_t vm_region_64(mach_port_t task, vm_address_t* address, vm_size_t* size, int /*flavor*/,
                           vm_region_info_t answer, mach_msg_type_number_t* words, mach_port_t* object) {
  return on_task("vm_region_64", task, [&](Mac& mac) {
    const auto region = region_from(mac.memory, {*address});
    if (region == mac.memory.end()) return KERN_INVALID_ADDRESS;
    *address = region->first.value;
    *size = region->second.bytes.size();
    *object = MACH_PORT_NULL;
    const vm_region_basic_info_data_64_t info{.protection = region->second.protection,
                                              .reserved = region->second.is_shared_cache ? 1U : 0U};
    return hand_out(mac, info, answer, words);
  });
}
