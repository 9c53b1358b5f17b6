#pragma once

#include <cstdint>
#include <vector>

#include "scene.h"

namespace demo {

inline constexpr int kWidth = 320;
inline constexpr int kHeight = 200;

// kWidth by kHeight pixels of 0xAARRGGBB, the top row first: what a software OpenGL can show unconverted.
using Image = std::vector<std::uint32_t>;

// Renders every `stride`th row from `first` on, so that threads get equal work.
void render_rows(const Scene& scene, Image& image, int first, int stride);

}  // namespace demo
