#include "ui/presenter/control.h"

#include <algorithm>

namespace rsvp::ui {

std::optional<std::ptrdiff_t> rows_moved(const Input& input, std::size_t visible) {
  constexpr std::ptrdiff_t kAllTheWay = 1'000'000'000;
  const auto page = static_cast<std::ptrdiff_t>(std::max<std::size_t>(visible, 2) - 1);
  if (input.is(Command::SelectNext)) return 1;
  if (input.is(Command::SelectPrevious)) return -1;
  if (input.is(Command::PageDown)) return page;
  if (input.is(Command::PageUp)) return -page;
  if (input.is(Command::SelectLast)) return kAllTheWay;
  if (input.is(Command::FollowTop)) return -kAllTheWay;
  return std::nullopt;
}

}  // namespace rsvp::ui
