#include "platform/macos/mach/ports.h"

namespace rsvp::macos {

Port::~Port() {
  if (*this) mach_port_deallocate(mach_task_self(), name_);
}

Port task_port_of(Pid pid) {
  mach_port_t task = MACH_PORT_NULL;
  return task_for_pid(mach_task_self(), pid.value, &task) == KERN_SUCCESS ? Port(task) : Port();
}

ThreadPorts::ThreadPorts(const Port& task) {
  thread_act_array_t array = nullptr;
  mach_msg_type_number_t count = 0;
  if (task && task_threads(task.get(), &array, &count) == KERN_SUCCESS) names_ = {array, count};
}

ThreadPorts::~ThreadPorts() {
  for (const thread_act_t name : names_) const Port released(name);
  if (!names_.empty())
    vm_deallocate(mach_task_self(), reinterpret_cast<vm_address_t>(names_.data()), names_.size_bytes());
}

MachThreadId id_of_thread(thread_act_t thread) {
  const auto info = ask<thread_identifier_info>(thread_info, thread, THREAD_IDENTIFIER_INFO);
  return info ? MachThreadId{info->thread_id} : MachThreadId{};
}

std::optional<thread_basic_info> basic_info_of(thread_act_t thread) {
  return ask<thread_basic_info>(thread_info, thread, THREAD_BASIC_INFO);
}

Duration cpu_time_in(const thread_basic_info& info) {
  const auto duration_of = [](time_value_t time) {
    return std::chrono::seconds(time.seconds) + std::chrono::microseconds(time.microseconds);
  };
  return duration_of(info.user_time) + duration_of(info.system_time);
}

}  // namespace rsvp::macos
