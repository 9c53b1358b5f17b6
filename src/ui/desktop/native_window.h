#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "ui/keys.h"

struct GLFWwindow;

namespace rsvp::ui {

// The system's window and its OpenGL context, through GLFW. It starts hidden.
class NativeWindow {
 public:
  struct Input {
    std::vector<Command> commands;
    bool needs_redraw = false;
  };

  struct Size {
    int width = 0;
    int height = 0;
  };

  // Throws Error if there is no display or no usable OpenGL.
  NativeWindow();
  NativeWindow(const NativeWindow&) = delete;
  NativeWindow& operator=(const NativeWindow&) = delete;

  void show();
  void hide();
  void set_title(const std::string& title);
  void present();

  // Returns early on input, and on wake(), which any thread may call.
  Input wait(std::chrono::duration<double> timeout);
  static void wake();

  Size size_in_pixels() const;
  double monitor_scale() const;
  bool is_iconified() const;
  bool was_closed() const;

 private:
  struct Library {
    Library();
    ~Library();
  };

  void listen();

  Library library_;
  std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
  Input input_;
  std::string title_;
};

}  // namespace rsvp::ui
