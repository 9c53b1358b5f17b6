#include "platform/files/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

namespace rsvp {

// Every process has rsvp's own tree. There is no way to pin a file without opening it, so the flags are for a
// path that changes between the two calls.
std::optional<RegularFile> FileTree::open(const std::string& path) const {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return std::nullopt;
  }
  return RegularFile::from(Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)));
}

}  // namespace rsvp
