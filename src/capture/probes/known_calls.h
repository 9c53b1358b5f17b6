#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "capture/probes/key_events.h"
#include "capture/probes/present_call_selector.h"
#include "platform/sources/call_probes.h"

namespace rsvp {

enum class Toolkit : std::uint8_t { None, Gtk, Qt };

// A library function that shows a frame or handles a key.
struct KnownCall {
  enum class Use : std::uint8_t { Presentation, WindowSystem, Key };
  static constexpr int kNone = -1;

  std::string_view name;
  Use use = Use::Presentation;

  // The numbers of its arguments, from zero. The subject is the surface, or what `format` describes.
  int subject = kNone;
  int x = kNone;
  int y = kNone;
  int height = kNone;

  KeyFormat format = KeyFormat::Xlib;
  Toolkit toolkit = Toolkit::None;  // in whose programs it is of use
  std::string_view mangled_start;   // of a C++ function, whose last parameters vary between versions

  std::size_t stack_bytes() const;
  // Wayland's functions are inline, and all go through this one.
  bool sends_wayland_requests() const { return name == "wl_proxy_marshal_flags"; }
  Patch patch_of(const ProbeRecord& hit) const;
  KeyEvent key_event_of(const ProbeRecord& hit) const;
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
// Null for any other symbol.
const KnownCall* known_call_named(std::string_view symbol);

}  // namespace rsvp
