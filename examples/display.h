#pragma once

#include <memory>

#include "tracer.h"

struct GLFWwindow;

namespace demo {

// A window that shows images through OpenGL.
class Display {
 public:
  Display();
  ~Display();

  // False where there is no display.
  bool exists() const { return window_ != nullptr; }
  bool was_closed() const;
  void present(const Image& image);

 private:
  std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
};

}  // namespace demo
