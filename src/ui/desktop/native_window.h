#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "ui/toolkit/event.h"
#include "ui/window.h"

struct GLFWwindow;

namespace rsvp::ui {

// The system's window and its OpenGL context, through GLFW. It starts hidden.
class NativeWindow {
 public:
  struct Input {
    std::vector<Event> events;
    bool needs_redraw = false;
  };

  struct Size {
    int width = 0;
    int height = 0;
  };

  // Throws Error if there is no display or no usable OpenGL.
  explicit NativeWindow(const std::optional<WindowGeometry>& geometry);
  NativeWindow(const NativeWindow&) = delete;
  NativeWindow& operator=(const NativeWindow&) = delete;

  void show();
  void hide();
  void set_title(const std::string& title);
  void present();
  void toggle_maximised();
  void copy(const std::string& text);

  // Returns early on input, and on wake(), which any thread may call.
  Input wait(std::chrono::duration<double> timeout);
  static void wake();

  Size size_in_pixels() const;
  double monitor_scale() const;
  // False while it is iconified, or taken off the screen, as on another workspace.
  bool is_on_screen() const;
  bool was_closed() const;

 private:
  struct Library {
    Library();
    ~Library();
  };

  // In screen coordinates.
  struct Place {
    double x = 0;
    double y = 0;
  };

  void listen();
  void listen_to_mouse();
  void add_mouse_event(MouseEvent::Kind kind, int notches = 0);
  void add_press(int button, int action);

  Library library_;
  std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
  Input input_;
  Place pointer_;
  Place pressed_at_;
  double pressed_at_seconds_ = -1;
  double wheel_ = 0;  // a touchpad turns it by parts of a notch
  std::string title_;
};

}  // namespace rsvp::ui
