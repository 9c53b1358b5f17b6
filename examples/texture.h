#pragma once

#include <vector>

#include "vec3.h"

namespace demo {

// A square of colours that repeats.
struct Texture {
  static constexpr unsigned kSide = 256;

  std::vector<Vec3> texels;

  Vec3 at(unsigned x, unsigned y) const { return texels[y % kSide * kSide + x % kSide]; }
};

// The marble of a level's floor.
Texture bake_texture(unsigned level);

}  // namespace demo
