#include "platform/invoking_user.h"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <string_view>

namespace rsvp {
namespace {

std::optional<unsigned> number_in_environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  const std::string_view text = value;
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

// glibc's setgroups changes every thread; the system call changes this one.
void set_thread_groups(const std::vector<gid_t>& groups) {
  syscall(SYS_setgroups, groups.size(), groups.data());
}

}  // namespace

std::optional<InvokingUser> invoking_user() {
  const auto uid = number_in_environment("SUDO_UID");
  if (geteuid() != 0 || !uid || *uid == 0) return std::nullopt;

  passwd storage{};
  passwd* entry = nullptr;
  std::array<char, 16384> strings{};
  getpwuid_r(*uid, &storage, strings.data(), strings.size(), &entry);
  InvokingUser user{
      .uid = *uid,
      .gid = number_in_environment("SUDO_GID").value_or(entry != nullptr ? entry->pw_gid : *uid)};
  user.groups = {user.gid};
  if (entry == nullptr) return user;

  user.name = entry->pw_name;
  user.home = entry->pw_dir;
  int count = 1;
  while (getgrouplist(entry->pw_name, user.gid, user.groups.data(), &count) < 0) {
    user.groups.resize(static_cast<std::size_t>(count));
  }
  user.groups.resize(static_cast<std::size_t>(count));
  return user;
}

InvokingUserRights::InvokingUserRights() {
  const auto user = invoking_user();
  if (!user) return;
  own_groups_.emplace(static_cast<std::size_t>(getgroups(0, nullptr)));
  if (getgroups(static_cast<int>(own_groups_->size()), own_groups_->data()) < 0) own_groups_->clear();
  set_thread_groups(user->groups);
  setfsgid(user->gid);
  setfsuid(user->uid);
}

InvokingUserRights::~InvokingUserRights() {
  if (!own_groups_) return;
  const int error = errno;
  setfsuid(geteuid());
  setfsgid(getegid());
  set_thread_groups(*own_groups_);
  errno = error;
}

}  // namespace rsvp
