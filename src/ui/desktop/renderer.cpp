#include "ui/desktop/renderer.h"

#include <glad/gl.h>

#include <imgui.h>
#include <imgui_impl_opengl3.h>

#include <array>
#include <cmath>

#include "base/error.h"

extern "C" {
extern const unsigned char rsvp_font_regular[];
extern const unsigned char rsvp_font_bold[];
extern const int rsvp_font_regular_size;
extern const int rsvp_font_bold_size;
}

namespace rsvp::ui {
namespace {

// Latin, Greek and Cyrillic, then punctuation, arrows and mathematics, then the replacement character.
constexpr auto kGlyphRanges = std::to_array<ImWchar>({0x20, 0x52f, 0x1e00, 0x22ff, 0xfffd, 0xfffd, 0});

// ImGui sizes a font by its line, which for this one is 2.2 characters wide.
float font_size(const Metrics& metrics) {
  return std::round(2.2F * static_cast<float>(metrics.cell));
}

ImFont* add_font(const unsigned char* data, int size, const Metrics& metrics) {
  ImFontConfig config;
  config.FontDataOwnedByAtlas = false;
  config.OversampleH = config.OversampleV = 1;
  config.PixelSnapH = true;
  config.GlyphMinAdvanceX = config.GlyphMaxAdvanceX = static_cast<float>(metrics.cell);
  // Light strokes on a dark background look thinner than they are.
  config.RasterizerMultiply = 1.2F;
  return ImGui::GetIO().Fonts->AddFontFromMemoryTTF(const_cast<unsigned char*>(data), size,
                                                    font_size(metrics), &config, kGlyphRanges.data());
}

ImU32 packed(Colour colour) {
  return IM_COL32(colour.red(), colour.green(), colour.blue(), colour.alpha);
}

ImVec2 pixel(int x, int y) {
  return {static_cast<float>(x), static_cast<float>(y)};
}

struct ShapePainter {
  ImDrawList& list;
  ImFont* regular;
  ImFont* bold;
  float size;

  void operator()(const FillShape& fill) const {
    const ImU32 left = packed(fill.colour);
    const ImU32 right = packed(fill.right_colour.value_or(fill.colour));
    list.AddRectFilledMultiColor(pixel(fill.box.x, fill.box.y), pixel(fill.box.right(), fill.box.bottom()),
                                 left, right, right, left);
  }

  void operator()(const CircleShape& circle) const {
    const ImVec2 centre{circle.centre.x, circle.centre.y};
    if (circle.outline > 0) {
      list.AddCircle(centre, circle.radius, packed(circle.colour), 0, circle.outline);
    } else {
      list.AddCircleFilled(centre, circle.radius, packed(circle.colour));
    }
  }

  void operator()(const TextShape& text) const {
    list.AddText(text.bold ? bold : regular, size, pixel(text.box.x, text.box.y), packed(text.colour),
                 text.text.data(), text.text.data() + text.text.size());
  }
};

}  // namespace

Renderer::Renderer() : context_(ImGui::CreateContext(), ImGui::DestroyContext) {
  ImGui::GetIO().IniFilename = nullptr;
  if (!ImGui_ImplOpenGL3_Init("#version 150")) throw Error("cannot open a window: OpenGL 3.2 failed to load");
}

Renderer::~Renderer() {
  ImGui_ImplOpenGL3_Shutdown();
}

void Renderer::load_fonts(const Metrics& metrics) {
  ImGui::GetIO().Fonts->Clear();
  regular_ = add_font(rsvp_font_regular, rsvp_font_regular_size, metrics);
  bold_ = add_font(rsvp_font_bold, rsvp_font_bold_size, metrics);
#if IMGUI_VERSION_NUM < 19200
  // The first frame makes the first texture. From 1.92 on the backend follows the atlas itself.
  // Replace the texture alone: 1.86 draws nothing more once its vertex buffers have been made anew.
  if (loaded_cell_ != 0) {
    ImGui_ImplOpenGL3_DestroyFontsTexture();
    ImGui_ImplOpenGL3_CreateFontsTexture();
  }
#endif
  loaded_cell_ = metrics.cell;
}

void Renderer::paint(const Canvas& canvas, int width, int height) {
  if (canvas.cell != loaded_cell_) load_fonts(canvas);
  ImGui::GetIO().DisplaySize = pixel(width, height);
  ImGui_ImplOpenGL3_NewFrame();
  ImGui::NewFrame();
  const ShapePainter painter{*ImGui::GetBackgroundDrawList(), regular_, bold_, font_size(canvas)};
  for (const Shape& shape : canvas.shapes()) std::visit(painter, shape);
  ImGui::Render();

  const ImVec4 bg = ImGui::ColorConvertU32ToFloat4(packed(theme::kBackground));
  glViewport(0, 0, width, height);
  glClearColor(bg.x, bg.y, bg.z, 1);
  glClear(GL_COLOR_BUFFER_BIT);
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
}

}  // namespace rsvp::ui
