#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "capture/probes/frame_arbiter.h"
#include "capture/probes/press_filter.h"
#include "platform/call_probes.h"

namespace rsvp {

// A library function that shows a frame or translates a key.
struct KnownCall {
  enum class Use : std::uint8_t { Presentation, WindowSystem, Key };
  static constexpr int kNone = -1;

  std::string_view name;
  Use use = Use::Presentation;

  // The numbers of its arguments, from zero. The subject is the surface, or the XKeyEvent.
  int subject = kNone;
  int x = kNone;
  int y = kNone;
  int height = kNone;

  std::size_t stack_bytes() const;
  Patch patch_of(const ProbeRecord& hit) const;
  // Only an event on the stack can be seen, since the rest of memory has changed by now.
  std::optional<KeyEvent> key_event_of(const ProbeRecord& hit) const;
};

// Those for frames come outermost first, and those for keys likeliest first.
std::span<const KnownCall> known_calls();

}  // namespace rsvp
