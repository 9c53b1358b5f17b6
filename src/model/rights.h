#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rsvp {

// With which rights rsvp profiles. Advice depends on it, since sudo is no cure for root.
enum class Rights : std::uint8_t {
  Unknown,  // in an old recording
  User,
  RootInUserNamespace,  // as in a rootless container, where no capability reaches the kernel's events
  RootInContainer,      // without CAP_SYS_ADMIN
  Root,
};

// `lead` and then how to get all of root's rights, or nothing if rsvp has them. It fits a recording too.
inline std::string advice_on_rights(Rights rights, std::string_view lead) {
  switch (rights) {
    case Rights::Unknown:
    case Rights::User:
      return std::string(lead) + "profile with sudo";
    case Rights::RootInUserNamespace:
      return std::string(lead) + "profile from the host, as its root";
    case Rights::RootInContainer:
      return std::string(lead) + "start the container with --cap-add SYS_ADMIN";
    case Rights::Root:
      break;
  }
  return {};
}

}  // namespace rsvp
