#include "base/error.h"
#include "ui/window.h"

// Replaces desktop/ in a build for servers.
namespace rsvp {

struct Window::Parts {};

Window::Window(const std::optional<WindowGeometry>& /*geometry*/) {
  throw Error("cannot open a window: this rsvp was built for no display (RSVP_WINDOW=OFF)");
}

Window::~Window() = default;

void Window::run(const ViewServices& /*services*/, const Query& /*query*/) {}

bool Window::run(ui::Dialog& /*dialog*/, const std::function<bool()>& /*interrupted*/) {
  return false;
}

}  // namespace rsvp
