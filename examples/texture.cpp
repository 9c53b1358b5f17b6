#include "texture.h"

namespace demo {
namespace {

constexpr unsigned kTileSide = 32;
constexpr unsigned kOctaves = 80;

}  // namespace

Texture bake_texture(unsigned level) {
  const auto hue = static_cast<float>(level);
  const Vec3 tint = Vec3{0.5F, 0.52F, 0.56F} + Vec3{std::sin(hue), std::sin(2 * hue), -std::sin(hue)} * 0.1F;
  Texture texture;
  for (unsigned y = 0; y < Texture::kSide; ++y) {
    for (unsigned x = 0; x < Texture::kSide; ++x) {
      // Each octave folds the plane a little more. A parabola stands in for a sine.
      float u = static_cast<float>(x) / 64 + hue;
      float v = static_cast<float>(y) / 64;
      for (unsigned octave = 1; octave <= kOctaves; ++octave) {
        const float wave = v * static_cast<float>(octave) + 100;
        const float phase = wave - static_cast<float>(static_cast<int>(wave));
        const float folded = u + phase * (1 - phase) / static_cast<float>(octave);
        u = v;
        v = folded;
      }
      const float vein = u - static_cast<float>(static_cast<int>(u));
      const bool is_light = (x / kTileSide + y / kTileSide) % 2 == 0;
      texture.texels.push_back(tint * ((is_light ? 0.8F : 0.2F) + vein * (1 - vein)));
    }
  }
  return texture;
}

}  // namespace demo
