#pragma once

#include <array>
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

// The accent marks what the user can act on. The other hues each carry one meaning, and those that
// appear together differ in lightness too, so that they stay apart for the colour-blind (theme_test.cpp).
inline constexpr Colour kAccent{0x52b7ff};
inline constexpr Colour kHot{0xffab45};
inline constexpr Colour kWarm{0xece0b8};
inline constexpr Colour kCool{0x97a3b8};
inline constexpr Colour kUnnamed{0xf85a62};
inline constexpr Colour kFailure = kUnnamed;
inline constexpr Colour kWarning{0xf0c648};
inline constexpr Colour kRunning{0x5fe0b0};
inline constexpr Colour kRunnable = kWarning;
inline constexpr Colour kWaiting{0xa98bff};
inline constexpr Colour kSmallDrop = kWarning;
inline constexpr Colour kLargeDrop = kFailure;
inline constexpr Colour kRead = kAccent;
inline constexpr Colour kWrite = kHot;
inline constexpr Colour kGrown = kHot;  // against a baseline
inline constexpr Colour kShrunk = kAccent;

// The timeline's fills for the program's functions, under bright text. None looks like a thread's state.
inline constexpr std::array kCallColours{Colour{0x9a5b1e}, Colour{0x2b6a9e}, Colour{0x9c4458},
                                         Colour{0x25746f}, Colour{0x7d6c1f}, Colour{0x4a5bb0},
                                         Colour{0xa14a2e}, Colour{0x4a7430}, Colour{0x8c4585},
                                         Colour{0x1f6f8b}, Colour{0x86583c}, Colour{0x627028}};
// And for libraries and standard code.
inline constexpr std::array kLibraryCallColours{Colour{0x3a4760}, Colour{0x4a4658}, Colour{0x37505a},
                                                Colour{0x4d4c4a}};

// Flame graph fills, under bright text. A search match has dark text.
inline constexpr Colour kFlameProgram{0x85511f};
inline constexpr Colour kFlameStandard{0x5c4834};
inline constexpr Colour kFlameKernel{0x5c3eac};
inline constexpr Colour kFlameLibrary{0x285d8a};
inline constexpr Colour kFlameOther{0x2c313c};
inline constexpr Colour kFlameMatch{0xf5e6a8};
inline constexpr Colour kFlameGrown{0xa04f14};
inline constexpr Colour kFlameShrunk{0x2465b0};

}  // namespace theme
}  // namespace rsvp::ui
