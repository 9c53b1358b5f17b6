#pragma once

#include <cmath>

namespace demo {

struct Vec3 {
  float x = 0;
  float y = 0;
  float z = 0;

  Vec3 operator+(Vec3 other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vec3 operator-(Vec3 other) const { return {x - other.x, y - other.y, z - other.z}; }
  Vec3 operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
};

inline float dot(Vec3 a, Vec3 b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

inline Vec3 normalize(Vec3 vector) {
  return vector * (1 / std::sqrt(dot(vector, vector)));
}

inline Vec3 mix(Vec3 from, Vec3 to, float share) {
  return from + (to - from) * share;
}

}  // namespace demo
