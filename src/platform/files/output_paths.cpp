#include "platform/files/output_paths.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "platform/descriptor.h"
#include "platform/invoking_user.h"

namespace rsvp {
namespace {

// Empty on failure, with errno set: to ELOOP if any part of the path is a symbolic link.
Descriptor open_folder_without_links(const std::filesystem::path& path) {
  constexpr int kFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  Descriptor folder(::open(path.is_absolute() ? "/" : ".", kFlags));
  for (const std::filesystem::path& part : path.relative_path()) {
    if (!folder) break;
    Descriptor next(openat(folder.get(), part.c_str(), kFlags));
    if (char first = 0; !next && errno == ENOTDIR)
      errno = readlinkat(folder.get(), part.c_str(), &first, 1) < 0 ? ENOTDIR : ELOOP;
    folder = std::move(next);
  }
  return folder;
}

}  // namespace

void refuse_output(const std::string& name) {
  const int error = errno;
  if (error == ELOOP && invoking_user()) {
    throw Error(
        fmt::format("cannot write {}: it takes root's rights, and as root rsvp follows no symbolic link; "
                    "give a path without one",
                    printable(name)));
  }
  std::string_view cure = "choose another path";
  if (error == ENOENT) cure = "create its folder first";
  if (error == EISDIR) cure = "name a file in it";
  if (error == ENOSPC || error == EDQUOT) cure = "free some space, or choose another path";
  if (error == EPIPE) cure = "the reader has gone";
  throw Error(fmt::format("cannot write {}: {}; {}", printable(name), std::strerror(error), cure));
}

int call_on_path(const std::filesystem::path& path,
                 const std::function<int(int folder, const char* name, bool as_root)>& call) {
  const bool has_sudo = invoking_user().has_value();
  {
    const InvokingUserRights rights;
    const int result = call(AT_FDCWD, path.c_str(), false);
    if (result >= 0 || errno != EACCES || !has_sudo) return result;
  }
  const Descriptor folder = open_folder_without_links(path.parent_path());
  return folder ? call(folder.get(), path.has_filename() ? path.filename().c_str() : ".", true) : -1;
}

}  // namespace rsvp
