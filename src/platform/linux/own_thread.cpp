#include "platform/own_thread.h"

#include <sys/prctl.h>

namespace rsvp {

void name_own_thread(const char* name) {
  prctl(PR_SET_NAME, name);
}

}  // namespace rsvp
