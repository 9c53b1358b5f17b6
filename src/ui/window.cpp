#include "ui/window.h"

#include <fmt/core.h>

#include <deque>

#include "model/text.h"
#include "ui/background_presenter.h"
#include "ui/desktop/native_window.h"
#include "ui/desktop/renderer.h"
#include "ui/panels/screen.h"

namespace rsvp {
namespace {

using WallClock = std::chrono::steady_clock;

std::string window_title(const Target& target) {
  if (!target.pid) return "rsvp";
  return fmt::format("rsvp - {} (PID {}, {})", printable(target.path), target.pid.value, target.arch);
}

class RedrawRate {
 public:
  // Counts a frame, and returns the frames a second of late.
  double count(WallClock::time_point now) {
    times_.push_back(now);
    while (now - times_.front() > std::chrono::seconds(2)) times_.pop_front();
    const double seconds = to_seconds(now - times_.front());
    return seconds > 0 ? static_cast<double>(times_.size() - 1) / seconds : 0;
  }

 private:
  std::deque<WallClock::time_point> times_;
};

// One showing of the window: input goes to the presenter, and its views go to the screen.
class WindowLoop {
 public:
  WindowLoop(ui::NativeWindow& window, ui::Renderer& renderer, const ViewServices& services,
             const Query& query)
      : window_(window),
        renderer_(renderer),
        screen_(window.monitor_scale()),
        presenter_(services, query, ui::NativeWindow::wake) {}

  bool is_over() const {
    const auto view = presenter_.view();
    return screen_.wants_to_quit() || window_.was_closed() || (view && view->state.wants_to_quit);
  }

  void turn() {
    const ui::NativeWindow::Input input = window_.wait(next_tick_ - WallClock::now());
    stale_ = stale_ || input.needs_redraw;
    for (const ui::Command command : input.commands) {
      if (screen_.wants_to_quit()) return;
      if (screen_.perform(command)) {
        stale_ = true;
      } else {
        presenter_.perform(command, shown_);
      }
    }

    const bool visible = !window_.is_iconified();
    if (const auto now = WallClock::now(); now >= next_tick_) {
      next_tick_ = std::max(next_tick_ + ui::kTickInterval, now + ui::kTickInterval / 2);
      if (visible) presenter_.tick();
    }
    if (auto view = presenter_.view(); view && visible && (stale_ || view != shown_)) redraw(std::move(view));
  }

 private:
  void redraw(std::shared_ptr<const ui::View> view) {
    window_.set_title(window_title(view->snapshot->target));
    if (!shown_) window_.show();
    const auto [width, height] = window_.size_in_pixels();
    screen_.resize(width, height);
    const ui::Canvas canvas = screen_.draw(*view, redraw_rate_.count(WallClock::now()));
    if (screen_.room() != told_room_) presenter_.resize(told_room_ = screen_.room());
    renderer_.paint(canvas, width, height);
    window_.present();
    shown_ = std::move(view);
    stale_ = false;
  }

  ui::NativeWindow& window_;
  ui::Renderer& renderer_;
  ui::Screen screen_;
  ui::BackgroundPresenter presenter_;
  std::shared_ptr<const ui::View> shown_;
  bool stale_ = true;
  ui::Room told_room_;
  WallClock::time_point next_tick_ = WallClock::now();
  RedrawRate redraw_rate_;
};

}  // namespace

struct Window::Parts {
  ui::NativeWindow window;
  ui::Renderer renderer;
};

Window::Window() : parts_(std::make_unique<Parts>()) {}

Window::~Window() = default;

void Window::run(const ViewServices& services, const Query& query) {
  WindowLoop loop(parts_->window, parts_->renderer, services, query);
  while (!loop.is_over() && !services.interrupted()) loop.turn();
  // At once, while a report may still be being saved.
  parts_->window.hide();
}

}  // namespace rsvp
