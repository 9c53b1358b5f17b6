#pragma once

#include <sys/stat.h>
#include <sys/xattr.h>

namespace rsvp {

// Whether running this program may give a process more rights. The preloaded sampler calls it too, so it is
// async-signal-safe.
inline bool file_grants_rights(const char* path) {
  struct stat status{};
  return stat(path, &status) != 0 || (status.st_mode & (S_ISUID | S_ISGID)) != 0 ||
         getxattr(path, "security.capability", nullptr, 0) > 0;
}

}  // namespace rsvp
