#include "app/push/push_destination.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "app/cli/option_list.h"

namespace rsvp {
namespace {

constexpr std::string_view kPushPath = "/push.v1.PusherService/Push";

// A value that was read from a file often ends in a line break. Any other could add a header.
std::string setting(const char* variable) {
  const char* found = std::getenv(variable);
  std::string value = found != nullptr ? found : "";
  value.erase(value.find_last_not_of("\r\n") + 1);
  if (printable(value) != value)
    throw UsageError(fmt::format("{} has a control character, or is not UTF-8", variable));
  return value;
}

}  // namespace

PushDestination push_destination(const std::string& url) {
  std::string base = CLI::detail::trim_copy(url);
  // No message may repeat a URL that holds a password.
  if (base.find_first_of("@?#") != std::string::npos) {
    throw UsageError(
        "--push takes a URL without credentials or a query, since other users can read a command line: set "
        "RSVP_PUSH_USER and RSVP_PUSH_PASSWORD, or RSVP_PUSH_TOKEN");
  }
  const std::string lower = CLI::detail::to_lower(base);
  const std::size_t host = lower.starts_with("http://") ? 7 : lower.starts_with("https://") ? 8 : 0;
  if (host == 0 || host == base.size() || base[host] == '/' || printable(base) != base ||
      base.find(' ') != std::string::npos) {
    throw UsageError(fmt::format("--push takes the server's URL, such as http://localhost:4040, not '{}'",
                                 printable(url)));
  }
  base.erase(base.find_last_not_of('/') + 1);
  if (base.ends_with(kPushPath)) base.resize(base.size() - kPushPath.size());

  PushDestination destination{base + std::string(kPushPath), base,
                              setting("RSVP_PUSH_SERVICE"),  setting("RSVP_PUSH_USER"),
                              setting("RSVP_PUSH_PASSWORD"), setting("RSVP_PUSH_TOKEN"),
                              setting("RSVP_PUSH_TENANT")};
  if (destination.user.empty() != destination.password.empty())
    throw UsageError("set both RSVP_PUSH_USER and RSVP_PUSH_PASSWORD, or neither");
  if (!destination.user.empty() && !destination.token.empty())
    throw UsageError("set either RSVP_PUSH_TOKEN or RSVP_PUSH_USER and RSVP_PUSH_PASSWORD, not both");
  return destination;
}

void forget_push_secrets() {
  for (const char* variable : {"RSVP_PUSH_PASSWORD", "RSVP_PUSH_TOKEN"}) unsetenv(variable);
}

}  // namespace rsvp
