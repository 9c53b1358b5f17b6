#include "platform/files/output_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "platform/files/output_paths.h"
#include "platform/invoking_user.h"

namespace rsvp {
namespace {

std::string draft_name(int slot) {
  return fmt::format(".rsvp-draft-{}", slot);
}

// A file system without owners refuses this, and the file is still worth having.
void give_to_invoking_user(int folder, const char* name) {
  if (const auto user = invoking_user())
    std::ignore = fchownat(folder, name, user->uid, user->gid, AT_SYMLINK_NOFOLLOW);
}

Descriptor create_and_open(const std::string& path) {
  std::filesystem::path whole;
  int error = 0;
  for (const std::filesystem::path& part : std::filesystem::path(path)) {
    if (part.empty()) continue;
    const int result = call_on_path(whole /= part, [](int folder, const char* name, bool as_root) {
      constexpr mode_t kMode = 0777;
      const int made = mkdirat(folder, name, kMode);
      if (made == 0 && as_root) give_to_invoking_user(folder, name);
      return made;
    });
    if (result != 0 && errno != EEXIST && error == 0) error = errno;
  }
  Descriptor folder(call_on_path(whole, [](int parent, const char* name, bool as_root) {
    if (faccessat(parent, name, W_OK, AT_EACCESS) != 0) return -1;
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (as_root ? O_NOFOLLOW : 0));
  }));
  if (!folder && errno == ENOENT && error != 0) errno = error;
  return folder;
}

}  // namespace

OutputFolder::OutputFolder(std::string path) : path_(std::move(path)), folder_(create_and_open(path_)) {
  if (!folder_) refuse_output(path_);
  if (flock(folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(fmt::format("cannot write {}: another rsvp is writing into that folder; give each its own",
                            printable(path_)));
  }
  for (int slot = 0; slot < kSlots; ++slot) remove(draft_name(slot));
}

void OutputFolder::reopen_if_gone() {
  struct stat own{};
  struct stat at_path{};
  if (fstat(folder_.get(), &own) == 0 && stat(path_.c_str(), &at_path) == 0 && own.st_dev == at_path.st_dev &&
      own.st_ino == at_path.st_ino)
    return;
  *this = OutputFolder(path_);
}

std::string OutputFolder::path_of(const std::string& name) const {
  return std::filesystem::path(path_) / name;
}

bool OutputFolder::has(const std::string& name) const {
  struct stat status{};
  return fstatat(folder_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
}

std::optional<RegularFile> OutputFolder::open(const std::string& name) const {
  if (name.find('/') != std::string::npos) return std::nullopt;
  return RegularFile::from(Descriptor(
      openat(folder_.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)));
}

void OutputFolder::remove(const std::string& name) const {
  unlinkat(folder_.get(), name.c_str(), 0);
}

OutputFolder::Draft::Draft(const OutputFolder& folder, int slot, std::string name, std::string_view contents)
    : folder_(folder), hidden_name_(draft_name(slot)), name_(std::move(name)) {
  constexpr mode_t kMode = 0666;
  const RegularFile file{Descriptor(
      openat(folder.folder_.get(), hidden_name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kMode))};
  if (!file.descriptor) refuse_output(folder.path_of(name_));
  if (const auto user = invoking_user()) std::ignore = fchown(file.descriptor.get(), user->uid, user->gid);
  for (ssize_t written = 0; !contents.empty() && written >= 0;) {
    written = write(file.descriptor.get(), contents.data(), contents.size());
    if (written > 0) contents.remove_prefix(static_cast<std::size_t>(written));
  }
  // Some file systems report a full disk only now. After a power cut, the name could also be there without
  // its data.
  if (!contents.empty() || fsync(file.descriptor.get()) != 0) {
    const int error = errno;
    folder.remove(hidden_name_);
    errno = error;
    refuse_output(folder.path_of(name_));
  }
  status_ = file.status();
}

OutputFolder::Draft::~Draft() {
  if (!hidden_name_.empty()) folder_.remove(hidden_name_);
}

void OutputFolder::Draft::publish() {
  const int folder = folder_.folder_.get();
  if (renameat(folder, hidden_name_.c_str(), folder, name_.c_str()) != 0)
    refuse_output(folder_.path_of(name_));
  hidden_name_.clear();
}

}  // namespace rsvp
