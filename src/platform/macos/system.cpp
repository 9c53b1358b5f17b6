#include "platform/system.h"

#include <pthread.h>
#include <pthread/qos.h>
#include <unistd.h>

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

// This class also has the most punctual timers.
void wake_own_thread_promptly() {
  pthread_set_qos_class_self_np(QOS_CLASS_USER_INTERACTIVE, 0);
}

}  // namespace rsvp
