#include "platform/descriptor.h"

#include <unistd.h>

#include <cerrno>

namespace rsvp {

Descriptor::~Descriptor() {
  if (number_ < 0) return;
  // Callers read errno after the descriptors of a failed operation have gone out of scope.
  const int error = errno;
  close(number_);
  errno = error;
}

}  // namespace rsvp
