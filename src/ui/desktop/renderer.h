#pragma once

#include <memory>

#include "ui/toolkit/canvas.h"

struct ImFont;
struct ImGuiContext;

namespace rsvp::ui {

// Paints a canvas through Dear ImGui into the current OpenGL context. No other file knows ImGui's version.
class Renderer {
 public:
  Renderer();
  ~Renderer();

  void paint(const Canvas& canvas, int width, int height);

 private:
  void load_fonts(const Metrics& metrics);

  std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> context_;
  int loaded_cell_ = 0;
  ImFont* regular_ = nullptr;
  ImFont* bold_ = nullptr;
};

}  // namespace rsvp::ui
