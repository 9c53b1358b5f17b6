#pragma once

#include <cstdint>

namespace rsvp::ui {

struct Colour {
  std::uint32_t rgb = 0;
  std::uint8_t alpha = 255;

  constexpr Colour faded(std::uint8_t new_alpha) const { return {rgb, new_alpha}; }
  constexpr std::uint8_t red() const { return static_cast<std::uint8_t>(rgb >> 16U); }
  constexpr std::uint8_t green() const { return static_cast<std::uint8_t>(rgb >> 8U); }
  constexpr std::uint8_t blue() const { return static_cast<std::uint8_t>(rgb); }
};

namespace theme {

inline constexpr Colour kBackground{0x0f1218};
inline constexpr Colour kStrip{0x181d27};
inline constexpr Colour kRule{0x272e3c};
inline constexpr Colour kGrid{0x1c222d};
inline constexpr Colour kSelection{0x15314a};

inline constexpr Colour kBright{0xeef2f8};
inline constexpr Colour kText{0xc2cad8};
inline constexpr Colour kLabel{0x8792a6};
inline constexpr Colour kFaint{0x636e82};

// The accent marks what the user can act on. The other hues each carry one meaning.
inline constexpr Colour kAccent{0x52b7ff};
inline constexpr Colour kHot{0xffa657};
inline constexpr Colour kWarm{0xe3d3a3};
inline constexpr Colour kCool{0x97a3b8};
inline constexpr Colour kUnnamed{0xff6b72};
inline constexpr Colour kFailure = kUnnamed;
inline constexpr Colour kWarning{0xe5bd5c};
inline constexpr Colour kRunning{0x62d196};
inline constexpr Colour kRunnable = kWarning;
inline constexpr Colour kWaiting{0xb49cf5};
inline constexpr Colour kSmallDrop = kWarning;
inline constexpr Colour kLargeDrop = kFailure;

}  // namespace theme
}  // namespace rsvp::ui
