#include <pwd.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "platform/invoking_user.h"
#include "platform/posix/extensions.h"
#include "platform/process/process_list.h"

namespace rsvp {
namespace {

std::optional<unsigned> number_in_environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  const std::string_view text = value;
  unsigned number = 0;
  const auto [end, error] = std::from_chars(value, value + text.size(), number);
  return error == std::errc{} && end == value + text.size() ? std::optional(number) : std::nullopt;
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
  user.groups = posix::groups_of(entry->pw_name, user.gid);
  return user;
}

std::string name_of_user(std::uint32_t user) {
  passwd storage{};
  passwd* entry = nullptr;
  std::array<char, 4096> strings{};
  getpwuid_r(user, &storage, strings.data(), strings.size(), &entry);
  return entry != nullptr ? entry->pw_name : std::to_string(user);
}

Pid own_pid() {
  return {getpid()};
}

}  // namespace rsvp
