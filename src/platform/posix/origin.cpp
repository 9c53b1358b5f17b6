#include <sys/utsname.h>

#include "platform/system.h"

namespace rsvp {

Origin own_origin() {
  static const std::string model = processor_model();
  utsname names{};
  uname(&names);
  return {std::chrono::system_clock::now().time_since_epoch(), names.nodename,
          std::string(names.sysname) + ' ' + names.release, model};
}

}  // namespace rsvp
