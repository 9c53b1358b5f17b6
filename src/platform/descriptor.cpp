#include "platform/descriptor.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace rsvp {

Descriptor::~Descriptor() {
  if (number_ < 0) return;
  // Callers read errno after the descriptors of a failed operation have gone out of scope.
  const int error = errno;
  close(number_);
  errno = error;
}

std::size_t descriptor_limit() {
  constexpr rlim_t kEnough = 65536;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{std::max(limit.rlim_cur, std::min(limit.rlim_max, kEnough)), limit.rlim_max};
  return std::min(kEnough, setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur);
}

}  // namespace rsvp
