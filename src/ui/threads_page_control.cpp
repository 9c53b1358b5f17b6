#include "ui/threads_page_control.h"

namespace rsvp::ui {

Reply control_threads_page(const Input& /*input*/, const View& /*view*/, ViewState& /*state*/) {
  return std::nullopt;
}

}  // namespace rsvp::ui
