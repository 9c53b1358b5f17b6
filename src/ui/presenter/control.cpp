#include "ui/presenter/control.h"

#include <algorithm>

namespace rsvp::ui {

BackgroundRunner followed_by(BackgroundRunner run, std::function<void()> after) {
  return [run = std::move(run), after = std::move(after)](BackgroundTask task) {
    run([after, task = std::move(task)] {
      return [after, finish = task()] {
        finish();
        after();
      };
    });
  };
}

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

std::size_t moved_row(std::size_t row, std::ptrdiff_t by, std::size_t count) {
  return static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(row) + by, 0,
                                                             static_cast<std::ptrdiff_t>(count) - 1));
}

}  // namespace rsvp::ui
