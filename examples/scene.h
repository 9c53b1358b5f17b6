#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "texture.h"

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
  explicit Scene(Texture floor);

  void set_floor(Texture floor) { floor_ = std::move(floor); }
  void animate(float seconds);
  std::optional<Hit> closest_hit(const Ray& ray) const;
  bool is_shadowed(const Ray& towards_light) const;

 private:
  Texture floor_;
  std::vector<Sphere> spheres_;
};

}  // namespace demo
