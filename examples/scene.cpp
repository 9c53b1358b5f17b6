#include "scene.h"

#include <numbers>

namespace demo {
namespace {

constexpr int kBalls = 8;
constexpr float kMiss = 1e9F;
constexpr float kNearest = 1e-3F;  // keeps a ray from hitting the surface that it leaves

Vec3 floor_colour(const Texture& floor, Vec3 point) {
  return floor.at(static_cast<unsigned>((point.x + 1000) * 32), static_cast<unsigned>((point.z + 1000) * 32));
}

}  // namespace

// The distance along the ray, or kMiss.
float Sphere::intersect(const Ray& ray) const {
  const float x = centre.x - ray.origin.x;
  const float y = centre.y - ray.origin.y;
  const float z = centre.z - ray.origin.z;
  const float along = x * ray.direction.x + y * ray.direction.y + z * ray.direction.z;
  const float depth = radius * radius - (x * x + y * y + z * z) + along * along;
  if (depth < 0) return kMiss;
  const float distance = along - std::sqrt(depth);
  return distance > kNearest ? distance : kMiss;
}

Scene::Scene(Texture floor) : floor_(std::move(floor)) {
  for (int i = 0; i < kBalls; ++i) {
    const float hue = 2 * std::numbers::pi_v<float> * static_cast<float>(i) / kBalls;
    const Vec3 tint{std::cos(hue), std::cos(hue + 2.1F), std::cos(hue + 4.2F)};
    spheres_.push_back({.radius = 0.55F, .colour = Vec3{0.5F, 0.5F, 0.5F} + tint * 0.45F});
  }
}

void Scene::animate(float seconds) {
  float angle = seconds * 0.4F;
  for (Sphere& sphere : spheres_) {
    const float height = 1.3F * std::abs(std::sin(seconds * 1.5F + angle));
    sphere.centre = {2.3F * std::cos(angle), sphere.radius + height, 2.3F * std::sin(angle)};
    angle += 2 * std::numbers::pi_v<float> / kBalls;
  }
}

std::optional<Hit> Scene::closest_hit(const Ray& ray) const {
  float nearest = ray.direction.y < -0.05F ? -ray.origin.y / ray.direction.y : kMiss;
  const Sphere* struck = nullptr;
  for (const Sphere& sphere : spheres_) {
    const float distance = sphere.intersect(ray);
    if (distance < nearest) {
      nearest = distance;
      struck = &sphere;
    }
  }
  if (nearest >= kMiss) return std::nullopt;
  const Vec3 point = ray.origin + ray.direction * nearest;
  if (struck == nullptr) return Hit{point, {0, 1, 0}, floor_colour(floor_, point), 0};
  return Hit{point, (point - struck->centre) * (1 / struck->radius), struck->colour, 0.3F};
}

bool Scene::is_shadowed(const Ray& towards_light) const {
  for (const Sphere& sphere : spheres_) {
    if (sphere.intersect(towards_light) < kMiss) return true;
  }
  return false;
}

}  // namespace demo
