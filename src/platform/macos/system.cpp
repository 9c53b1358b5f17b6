#include "platform/system.h"

#include <pthread.h>
#include <pthread/qos.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include <array>

#include "platform/macos/process/process_handles.h"
#include "platform/sources/suspender.h"

namespace rsvp {

System own_system() {
  return System::MacOs;
}

Rights own_rights() {
  return geteuid() == 0 ? Rights::Root : Rights::User;
}

SystemAbilities system_abilities() {
  return {};
}

std::optional<std::string> why_threads_are_hidden(const Process& process) {
  return process.handles().task.is_refused() ? suspension_refusal(process) : std::nullopt;
}

void name_own_thread(const char* name) {
  pthread_setname_np(name);
}

void lower_own_thread_priority() {
  pthread_set_qos_class_self_np(QOS_CLASS_UTILITY, 0);
}

std::string processor_model() {
  std::array<char, 256> name{};
  std::size_t size = name.size() - 1;
  sysctlbyname("machdep.cpu.brand_string", name.data(), &size, nullptr, 0);
  return name.data();
}

// This class also has the most punctual timers.
void wake_own_thread_promptly() {
  pthread_set_qos_class_self_np(QOS_CLASS_USER_INTERACTIVE, 0);
}

}  // namespace rsvp
