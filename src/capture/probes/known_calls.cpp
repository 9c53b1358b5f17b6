#include "capture/probes/known_calls.h"

#include <array>
#include <unordered_map>
#include <vector>

#include "symbols/byte_reader.h"

namespace rsvp {
namespace {

constexpr auto kPresents = KnownCall::Use::Presentation;
constexpr auto kPutsImage = KnownCall::Use::WindowSystem;
constexpr auto kReadsKey = KnownCall::Use::Key;

constexpr KnownCall paints(Toolkit toolkit, std::string_view name, int window,
                           std::string_view mangled = {}) {
  return {.name = name, .use = kPresents, .subject = window, .toolkit = toolkit, .mangled_start = mangled};
}

constexpr auto kKnownCalls = std::to_array<KnownCall>({
    {"glfwSwapBuffers", kPresents, 0},
    {"SDL_RenderPresent", kPresents, 0},
    {"SDL_GL_SwapWindow", kPresents, 0},
    {"SDL_UpdateWindowSurface", kPresents, 0},
    {"SDL_UpdateWindowSurfaceRects", kPresents, 0},
    // GTK 4 does all of its drawing through this, with OpenGL too.
    paints(Toolkit::Gtk, "gdk_draw_context_end_frame", 0),
    {"glXSwapBuffers", kPresents, 1},
    {"eglSwapBuffers", kPresents, 1},
    // Only some libraries have symbols for them: with the others, the window system shows the frames.
    {"eglSwapBuffersWithDamageKHR", kPresents, 1},
    {"eglSwapBuffersWithDamageEXT", kPresents, 1},
    {"vkQueuePresentKHR", kPresents, 0},
    // These paint widgets, which may be the mere surroundings of a window that one of the above presents.
    paints(Toolkit::Qt, "QBackingStore::flush", 2, "_ZN13QBackingStore5flushERK7QRegionP7QWindow"),
    paints(Toolkit::Gtk, "gdk_window_end_draw_frame", 0),
    {"xcb_present_pixmap", kPutsImage, 1},
    {"xcb_present_pixmap_checked", kPutsImage, 1},
    {"xcb_present_pixmap_synced", kPutsImage, 1},
    {"xcb_present_pixmap_synced_checked", kPutsImage, 1},
    {"xcb_shm_put_image", kPutsImage, 1, 9, 10, 8},
    {"XShmPutImage", kPutsImage, 1, 6, 7, 9},
    {"xcb_put_image", kPutsImage, 2, 6, 7, 5},
    {"XPutImage", kPutsImage, 1, 6, 7, 9},
    {"wl_proxy_marshal_flags", kPutsImage, 0},
    {.name = "QWindowSystemInterface::handleExtendedKeyEvent",
     .use = kReadsKey,
     .subject = 2,
     .format = KeyFormat::Qt,
     .toolkit = Toolkit::Qt,
     .mangled_start = "_ZN22QWindowSystemInterface22handleExtendedKeyEventEP7QWindowmN6QEvent4TypeEi"},
    {.name = "XFilterEvent",
     .use = kReadsKey,
     .subject = 0,
     .format = KeyFormat::XInput,
     .toolkit = Toolkit::Gtk},
    {"XLookupString", kReadsKey, 0},
    // xkbcommon's other functions are called for releases too, with nothing to tell them by.
    {.name = "xkb_compose_state_feed", .use = kReadsKey, .subject = 1, .format = KeyFormat::Keysym},
    {"Xutf8LookupString", kReadsKey, 1},
    {"XmbLookupString", kReadsKey, 1},
    {"XwcLookupString", kReadsKey, 1},
    {"XLookupKeysym", kReadsKey, 0},
});

constexpr std::size_t kBytesToKeyEvent = 4096;
// GTK has the event in the caller's own frame. The copy is small, since each move of the mouse makes one.
constexpr std::size_t kBytesToGtkEvent = 640;

std::uint64_t argument_of(const ProbeRecord& hit, int number) {
  if (number == KnownCall::kNone) return 0;
  const auto index = static_cast<std::size_t>(number);
  if (index < kArgumentRegisters.size()) return hit.registers[kArgumentRegisters[index]];
  return value_at<std::uint64_t>(
      hit.stack, kBytesPushedByCall + (index - kArgumentRegisters.size()) * sizeof(std::uint64_t));
}

}  // namespace

std::size_t KnownCall::stack_bytes() const {
  if (use == Use::Key && format == KeyFormat::Xlib) return kBytesToKeyEvent;
  return format == KeyFormat::XInput ? kBytesToGtkEvent : ProbeSite{}.stack_bytes;
}

Patch KnownCall::patch_of(const ProbeRecord& hit) const {
  const auto coordinate = [&](int number) { return static_cast<std::int16_t>(argument_of(hit, number)); };
  return {static_cast<std::uint32_t>(argument_of(hit, subject)), coordinate(x), coordinate(y),
          coordinate(height)};
}

KeyEvent KnownCall::key_event_of(const ProbeRecord& hit) const {
  const auto number = [&](int argument) { return static_cast<std::uint32_t>(argument_of(hit, argument)); };
  if (format == KeyFormat::Qt) return key_event_of_qt(number(subject), number(subject + 1));
  if (format == KeyFormat::Keysym) return key_event_of_keysym(number(subject));
  const Bytes event = slice(Bytes(hit.stack), argument_of(hit, subject) - hit.registers[kStackPointer]);
  return format == KeyFormat::Xlib ? key_event_of_xlib(event) : key_event_of_xinput(event);
}

bool WaylandRequests::attaches_image(const ProbeRecord& hit) {
  constexpr std::uint32_t kAttachOpcode = 1;
  constexpr int kBufferArgument = 5;
  if (static_cast<std::uint32_t>(argument_of(hit, 1)) != kAttachOpcode ||
      argument_of(hit, kBufferArgument) == 0)
    return false;

  // A proxy begins with a pointer to its interface, and that with one to its name.
  const Address proxy{argument_of(hit, 0)};
  const auto read = [&](Address from, auto& value) {
    const auto bytes = std::as_writable_bytes(std::span(&value, 1));
    return process_.read_memory(Tid{process_.pid().value}, from, bytes) == bytes.size();
  };
  Address interface;
  Address name;
  std::array<char, sizeof "wl_surface"> text{};
  if (!read(proxy, interface) || !read(interface, name) || !read(name, text))
    return proxy == last_surface_;  // it has been destroyed since, or the target has ended
  if (text != std::to_array("wl_surface")) return false;
  last_surface_ = proxy;
  return true;
}

std::span<const KnownCall> known_calls() {
  return kKnownCalls;
}

const KnownCall* known_call_named(std::string_view symbol) {
  struct Index {
    std::unordered_map<std::string_view, const KnownCall*> plain;
    std::vector<const KnownCall*> mangled;
  };
  static const Index index = [] {
    Index made;
    for (const KnownCall& call : kKnownCalls) {
      if (call.mangled_start.empty()) made.plain[call.name] = &call;
      if (!call.mangled_start.empty()) made.mangled.push_back(&call);
    }
    return made;
  }();
  if (!symbol.starts_with('_')) {
    const auto found = index.plain.find(symbol);
    return found == index.plain.end() ? nullptr : found->second;
  }
  // Mangled names are the most, and too long to hash. One with a dot is a part, such as .cold.
  for (const KnownCall* call : index.mangled) {
    if (symbol.starts_with(call->mangled_start) && symbol.find('.') == std::string_view::npos) return call;
  }
  return nullptr;
}

}  // namespace rsvp
