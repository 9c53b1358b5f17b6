#include "ui/window.h"

#include <fmt/core.h>

#include <deque>

#include "base/text.h"
#include "ui/desktop/native_window.h"
#include "ui/desktop/renderer.h"
#include "ui/presenter/background_presenter.h"
#include "ui/screen/screen.h"
#include "ui/toolkit/dialog.h"

namespace rsvp {
namespace {

using WallClock = std::chrono::steady_clock;

std::string window_title(const ui::View& view) {
  const Target& target = view.snapshot->root().target;
  if (!target.pid) return "rsvp";
  return fmt::format("{}rsvp - {} (PID {}, {}){}", view.state.paused && !view.exit ? "PAUSED - " : "",
                     printable(target.path), target.pid.value, target.arch,
                     view.snapshot->has_several_processes() ? " and other processes" : "");
}

class RedrawRate {
 public:
  // Counts a frame, and returns the frame rate over the last 2 s.
  double count(WallClock::time_point now) {
    times_.push_back(now);
    while (now - times_.front() > std::chrono::seconds(2)) times_.pop_front();
    const double seconds = to_seconds(now - times_.front());
    return seconds > 0 ? static_cast<double>(times_.size() - 1) / seconds : 0;
  }

 private:
  std::deque<WallClock::time_point> times_;
};

// The window's event loop: input goes to the presenter, and its views go to the screen.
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
    for (const ui::Event& event : input.events) {
      if (screen_.wants_to_quit()) return;
      const ui::Reaction reaction = screen_.handle(event);
      stale_ = stale_ || reaction.needs_redraw;
      if (!reaction.input) continue;
      if (reaction.input->is(ui::Command::Maximise)) {
        window_.toggle_maximised();
      } else {
        presenter_.perform(*reaction.input, shown_);
      }
    }

    if (const auto now = WallClock::now(); now >= next_tick_) {
      next_tick_ = std::max(next_tick_ + ui::kTickInterval, now + ui::kTickInterval / 2);
      is_visible_ = !shown_ || window_.is_on_screen();
      if (is_visible_) presenter_.tick();
    }
    if (auto view = presenter_.view(); view && is_visible_ && (stale_ || view != shown_))
      redraw(std::move(view));
  }

 private:
  void redraw(std::shared_ptr<const ui::View> view) {
    window_.set_title(window_title(*view));
    if (!shown_) window_.show();
    const auto [width, height] = window_.size_in_pixels();
    screen_.resize(width, height);
    screen_.set_monitor_scale(window_.monitor_scale());
    if (view->clipping && (!shown_ || view->clipping != shown_->clipping)) window_.copy(view->clipping->text);
    const ui::Canvas canvas = screen_.draw(*view, redraw_rate_.count(WallClock::now()));
    if (screen_.viewport() != sent_viewport_) presenter_.resize(sent_viewport_ = screen_.viewport());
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
  bool is_visible_ = true;  // as of the last tick, since asking takes a round trip to the display
  ui::Viewport sent_viewport_;
  WallClock::time_point next_tick_ = WallClock::now();
  RedrawRate redraw_rate_;
};

}  // namespace

struct Window::Parts {
  explicit Parts(const std::optional<WindowGeometry>& geometry) : window(geometry) {}

  ui::NativeWindow window;
  ui::Renderer renderer;
};

Window::Window(const std::optional<WindowGeometry>& geometry) : parts_(std::make_unique<Parts>(geometry)) {}

Window::~Window() = default;

void Window::run(const ViewServices& services, const Query& query) {
  WindowLoop loop(parts_->window, parts_->renderer, services, query);
  while (!loop.is_over() && !services.interrupted()) loop.turn();
  // At once, while a report may still be being saved.
  parts_->window.hide();
}

bool Window::run(ui::Dialog& dialog, const std::function<bool()>& interrupted) {
  ui::NativeWindow& window = parts_->window;
  ui::Mouse mouse;
  std::uint64_t inputs = 0;
  WallClock::time_point next_tick = WallClock::now();
  window.show();
  for (bool stale = true; !dialog.is_over();) {
    if (window.was_closed() || interrupted()) return false;
    if (WallClock::now() >= next_tick) {
      next_tick = WallClock::now() + ui::kTickInterval;
      stale = dialog.tick() || stale;
    }
    if (stale) {
      const auto [width, height] = window.size_in_pixels();
      ui::Scaling scaling;
      scaling.set_monitor_scale(window.monitor_scale());
      ui::Canvas canvas(scaling.metrics({0, 0, width, height}), {mouse.pointer(), inputs});
      dialog.draw(canvas, {0, 0, width, height});
      mouse.show(canvas);
      parts_->renderer.paint(canvas, width, height);
      window.present();
    }
    const ui::NativeWindow::Input input = window.wait(next_tick - WallClock::now());
    stale = input.needs_redraw;
    for (const ui::Event& event : input.events) {
      if (dialog.is_over()) break;
      if (const auto* key = std::get_if<ui::KeyEvent>(&event)) {
        if (ui::command_for(key->key) == ui::Command::Quit) return false;
        if (ui::command_for(key->key, key->is_repeat) == ui::Command::Maximise) window.toggle_maximised();
        dialog.press(*key);
      } else if (const auto* text = std::get_if<ui::TextEvent>(&event)) {
        dialog.type(text->text);
      } else {
        const ui::Reaction reaction = mouse.handle(std::get<ui::MouseEvent>(event));
        stale = stale || reaction.needs_redraw;
        if (!reaction.input) continue;
        dialog.point(*reaction.input);
      }
      ++inputs;
      stale = true;
    }
  }
  return true;
}

}  // namespace rsvp
