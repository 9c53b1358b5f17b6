#include "ui/toolkit/theme.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace rsvp::ui {
namespace {

using Light = std::array<double, 3>;
using Mixing = std::array<Light, 3>;

struct Vision {
  const char* name;
  Mixing sees;
};

// Of linear RGB: the model of Machado, Oliveira and Fernandes (2009), at full severity.
constexpr std::array<Vision, 4> kVisions{{
    {"full colour", {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}},
    {"protanopia", {{{0.1523, 1.0526, -0.2049}, {0.1145, 0.7863, 0.0992}, {-0.0039, -0.0481, 1.0520}}}},
    {"deuteranopia", {{{0.3673, 0.8606, -0.2280}, {0.2801, 0.6725, 0.0474}, {-0.0118, 0.0429, 0.9689}}}},
    {"tritanopia", {{{1.2555, -0.0767, -0.1788}, {-0.0784, 0.9308, 0.1476}, {0.0047, 0.6914, 0.3039}}}},
}};
constexpr Mixing kToXyzOverWhite{
    {{0.4339, 0.3762, 0.1899}, {0.2126, 0.7152, 0.0722}, {0.0177, 0.1095, 0.8728}}};

// In CIELAB, where about 2 is just noticeable side by side.
constexpr double kLeastColourDistance = 20;

Light mixed(const Mixing& mixing, const Light& light) {
  Light result{};
  std::ranges::transform(mixing, result.begin(), [&](const Light& row) {
    return std::clamp(row[0] * light[0] + row[1] * light[1] + row[2] * light[2], 0.0, 1.0);
  });
  return result;
}

Light seen_xyz(Colour colour, const Vision& vision) {
  Light light{colour.red() / 255.0, colour.green() / 255.0, colour.blue() / 255.0};
  for (double& part : light) part = part <= 0.04045 ? part / 12.92 : std::pow((part + 0.055) / 1.055, 2.4);
  return mixed(kToXyzOverWhite, mixed(vision.sees, light));
}

Light seen_lab(Colour colour, const Vision& vision) {
  Light xyz = seen_xyz(colour, vision);
  for (double& part : xyz) part = part > 0.008856 ? std::cbrt(part) : 7.787 * part + 16.0 / 116;
  return {116 * xyz[1] - 16, 500 * (xyz[0] - xyz[1]), 200 * (xyz[1] - xyz[2])};
}

double seen_distance(Colour first, Colour second, const Vision& vision) {
  const Light a = seen_lab(first, vision);
  const Light b = seen_lab(second, vision);
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

TEST(Theme, TheSimulationConfusesWhatTheColourBlindConfuse) {
  constexpr Colour kRust{0xc04830};
  constexpr Colour kOlive{0x6c8020};
  EXPECT_GT(seen_distance(kRust, kOlive, kVisions[0]), 3 * kLeastColourDistance);
  EXPECT_LT(seen_distance(kRust, kOlive, kVisions[2]), kLeastColourDistance / 2);
}

TEST(Theme, ColoursThatAppearTogetherStayApartInEveryVision) {
  using namespace theme;
  const std::vector<std::pair<const char*, std::vector<Colour>>> groups{
      {"bands", {kHot, kWarm, kCool, kUnnamed}},
      {"drops", {kRunning, kSmallDrop, kLargeDrop}},
      {"lanes", {kRunning, kRunnable, kWaiting, kFaint}},
      {"traffic", {kRead, kWrite}},
      {"changes", {kGrown, kShrunk, kFaint}},
      {"notices", {kAccent, kWarning, kFailure}},
      {"flames", {kFlameProgram, kFlameStandard, kFlameLibrary, kFlameKernel, kFlameOther, kFlameMatch}},
      {"changed flames", {kFlameGrown, kFlameShrunk, kFlameOther, kFlameMatch}},
  };
  for (const Vision& vision : kVisions) {
    for (const auto& [name, colours] : groups) {
      for (std::size_t i = 0; i < colours.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
          EXPECT_GE(seen_distance(colours[i], colours[j], vision), kLeastColourDistance)
              << name << " " << j << " and " << i << " in " << vision.name;
        }
      }
    }
  }
}

TEST(Theme, NamesOnFlamesCanBeReadInEveryVision) {
  using namespace theme;
  for (const Vision& vision : kVisions) {
    const auto contrast = [&](Colour light, Colour dark) {
      return (seen_xyz(light, vision)[1] + 0.05) / (seen_xyz(dark, vision)[1] + 0.05);
    };
    for (const Colour fill :
         {kFlameProgram, kFlameStandard, kFlameLibrary, kFlameKernel, kFlameOther, kFlameGrown, kFlameShrunk})
      EXPECT_GE(contrast(kBright, fill), 4.5) << std::hex << fill.rgb << " in " << vision.name;
    EXPECT_GE(contrast(kFlameMatch, kBackground), 4.5) << vision.name;
  }
}

}  // namespace
}  // namespace rsvp::ui
