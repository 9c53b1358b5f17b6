#pragma once

#include <optional>
#include <vector>

#include "vec3.h"

namespace demo {

struct Ray {
  Vec3 origin;
  Vec3 direction;  // of length 1
};

struct Hit {
  Vec3 point;
  Vec3 normal;
  Vec3 colour;
  float gloss = 0;
};

struct Sphere {
  Vec3 centre;
  float radius = 0;
  Vec3 colour;

  float intersect(const Ray& ray) const;
};

// Balls that bounce in a ring on a tiled floor.
class Scene {
 public:
  Scene();

  void animate(float seconds);
  std::optional<Hit> closest_hit(const Ray& ray) const;
  bool is_shadowed(const Ray& towards_light) const;

 private:
  std::vector<Sphere> spheres_;
};

}  // namespace demo
