#include "tracer.h"

namespace demo {
namespace {

constexpr Vec3 kEye{0, 2.6F, -6.5F};
constexpr Vec3 kSun{-0.48F, 0.8F, -0.36F};
constexpr int kBounces = 2;

Vec3 sky(Vec3 direction) {
  return mix({0.55F, 0.62F, 0.75F}, {0.08F, 0.2F, 0.5F}, std::abs(direction.y));
}

Vec3 shade(const Scene& scene, const Hit& hit) {
  const float facing = dot(hit.normal, kSun);
  const bool sunlit = facing > 0 && !scene.is_shadowed({hit.point, kSun});
  return hit.colour * (sunlit ? 0.2F + 0.8F * facing : 0.2F);
}

Vec3 trace(const Scene& scene, const Ray& ray, int bounces) {
  const std::optional<Hit> hit = scene.closest_hit(ray);
  if (!hit) return sky(ray.direction);
  const float distance_squared = dot(hit->point, hit->point);
  const float haze = distance_squared / (distance_squared + 200);
  const Vec3 colour = mix(shade(scene, *hit), sky({}), haze);
  if (bounces == 0 || hit->gloss == 0) return colour;
  const Vec3 mirrored = ray.direction - hit->normal * (2 * dot(ray.direction, hit->normal));
  return mix(colour, trace(scene, {hit->point, mirrored}, bounces - 1), hit->gloss);
}

Ray camera_ray(int column, int row) {
  const float x = static_cast<float>(2 * column - kWidth) / kHeight;
  const float y = static_cast<float>(kHeight - 2 * row) / kHeight;
  return {kEye, normalize({x, y - 0.65F, 2.4F})};
}

std::uint32_t tone_map(Vec3 colour) {
  std::uint32_t pixel = 0xff;
  for (const float light : {colour.x, colour.y, colour.z}) {
    pixel = pixel << 8U | static_cast<std::uint32_t>(255 * 1.5F * light / (light + 0.5F));
  }
  return pixel;
}

}  // namespace

void render_rows(const Scene& scene, Image& image, int first, int stride) {
  for (int row = first; row < kHeight; row += stride) {
    for (int column = 0; column < kWidth; ++column) {
      image[row * kWidth + column] = tone_map(trace(scene, camera_ray(column, row), kBounces));
    }
  }
}

}  // namespace demo
