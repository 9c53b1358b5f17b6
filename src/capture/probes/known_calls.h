#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "capture/probes/present_call_selector.h"
#include "capture/probes/press_filter.h"
#include "platform/sources/call_probes.h"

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
  // Wayland's functions are inline, and all go through this one.
  bool sends_wayland_requests() const { return name == "wl_proxy_marshal_flags"; }
  Patch patch_of(const ProbeRecord& hit) const;
  // Only an event on the stack can be seen, since the rest of memory has changed by now.
  std::optional<KeyEvent> key_event_of(const ProbeRecord& hit) const;
};

// Picks out the Wayland requests that give a surface a new image.
class WaylandRequests {
 public:
  static constexpr std::string_view kShownAs = "wl_surface_attach";

  explicit WaylandRequests(const Process& process) : process_(process) {}

  bool attaches_image(const ProbeRecord& hit);

 private:
  const Process& process_;
  Address last_surface_;
};

// Frame calls are ordered outermost layer first, and key calls likeliest first.
std::span<const KnownCall> known_calls();

}  // namespace rsvp
