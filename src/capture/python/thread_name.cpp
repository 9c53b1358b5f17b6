#include "capture/python/thread_name.h"

#include <algorithm>

namespace rsvp {

// The default is "Thread-7 (target)". Without the number, threads that do the same have the same name.
std::optional<std::string> name_of_python_thread(const PythonObjects& objects, Address frame) {
  constexpr std::string_view kDefaultStart = "Thread-";
  const auto self = objects.value_at<std::uint64_t>(frame + objects.version().frame_locals);
  std::string name = objects.text(objects.attribute({self & ~std::uint64_t{7}}, "_name")).value_or("");
  if (name.starts_with(kDefaultStart)) {
    const std::string rest =
        name.substr(std::min(name.size(), name.find_first_not_of("0123456789", kDefaultStart.size())));
    if (rest.empty()) return std::nullopt;
    if (rest.starts_with(" (") && rest.ends_with(')')) name = rest.substr(2, rest.size() - 3);
  }
  return name.empty() ? std::nullopt : std::optional(std::move(name));
}

}  // namespace rsvp
