#include "ui/list_control.h"

namespace rsvp::ui {

Reply control_list(const Input& input, const View& view, ViewState& state) {
  if (const Typed* typed = input.typed()) {
    state.search = typed->text;
    return Outcome{Renew::Profile};
  }
  const std::optional<std::ptrdiff_t> rows = rows_moved(input, state.room.list_rows);
  if (!rows) return std::nullopt;
  state.selected = input.is(Command::FollowTop) ? FunctionId{}
                                                : function_after(*view.profile, view.detail->function, *rows);
  return Outcome{Renew::Detail};
}

}  // namespace rsvp::ui
