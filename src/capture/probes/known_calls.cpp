#include "capture/probes/known_calls.h"

#include <array>

#include "symbols/byte_reader.h"

namespace rsvp {
namespace {

constexpr auto kPresents = KnownCall::Use::Presentation;
constexpr auto kPutsImage = KnownCall::Use::WindowSystem;
constexpr auto kReadsKey = KnownCall::Use::Key;

constexpr auto kKnownCalls = std::to_array<KnownCall>({
    {"glfwSwapBuffers", kPresents, 0},
    {"SDL_RenderPresent", kPresents, 0},
    {"SDL_GL_SwapWindow", kPresents, 0},
    {"SDL_UpdateWindowSurface", kPresents, 0},
    {"SDL_UpdateWindowSurfaceRects", kPresents, 0},
    {"glXSwapBuffers", kPresents, 1},
    {"eglSwapBuffers", kPresents, 1},
    // GTK's. Only some libraries have symbols for them: with the others, the window system shows the frames.
    {"eglSwapBuffersWithDamageKHR", kPresents, 1},
    {"eglSwapBuffersWithDamageEXT", kPresents, 1},
    {"vkQueuePresentKHR", kPresents, 0},
    {"xcb_present_pixmap", kPutsImage, 1},
    {"xcb_present_pixmap_checked", kPutsImage, 1},
    {"xcb_present_pixmap_synced", kPutsImage, 1},
    {"xcb_present_pixmap_synced_checked", kPutsImage, 1},
    {"xcb_shm_put_image", kPutsImage, 1, 9, 10, 8},
    {"XShmPutImage", kPutsImage, 1, 6, 7, 9},
    {"xcb_put_image", kPutsImage, 2, 6, 7, 5},
    {"XPutImage", kPutsImage, 1, 6, 7, 9},
    {"wl_proxy_marshal_flags", kPutsImage, 0},
    {"XLookupString", kReadsKey, 0},
    {"xkb_state_key_get_one_sym", kReadsKey},
    {"xkb_state_key_get_syms", kReadsKey},
    {"Xutf8LookupString", kReadsKey, 1},
    {"XmbLookupString", kReadsKey, 1},
    {"XwcLookupString", kReadsKey, 1},
    {"XLookupKeysym", kReadsKey, 0},
    {"xkb_state_key_get_utf8", kReadsKey},
    {"xkb_state_key_get_utf32", kReadsKey},
});

constexpr std::size_t kBytesToKeyEvent = 4096;

std::uint64_t argument_of(const ProbeRecord& hit, int number) {
  if (number == KnownCall::kNone) return 0;
  const auto index = static_cast<std::size_t>(number);
  if (index < kArgumentRegisters.size()) return hit.registers[kArgumentRegisters[index]];
  return value_at<std::uint64_t>(
      hit.stack, kBytesPushedByCall + (index - kArgumentRegisters.size()) * sizeof(std::uint64_t));
}

// Xlib's XKeyEvent, as far as it is needed.
struct XlibKeyEvent {
  std::int32_t type;
  std::array<std::uint64_t, 6> serial_to_subwindow;
  std::uint64_t time;
  std::array<std::int32_t, 5> positions_and_state;
  std::uint32_t keycode;
};
constexpr std::int32_t kXlibKeyPress = 2;

}  // namespace

std::size_t KnownCall::stack_bytes() const {
  return use == Use::Key && subject != kNone ? kBytesToKeyEvent : ProbeSite{}.stack_bytes;
}

Patch KnownCall::patch_of(const ProbeRecord& hit) const {
  const auto coordinate = [&](int number) { return static_cast<std::int16_t>(argument_of(hit, number)); };
  return {static_cast<std::uint32_t>(argument_of(hit, subject)), coordinate(x), coordinate(y),
          coordinate(height)};
}

std::optional<KeyEvent> KnownCall::key_event_of(const ProbeRecord& hit) const {
  const Bytes bytes =
      slice(Bytes(hit.stack), argument_of(hit, subject) - hit.registers[kStackPointer], sizeof(XlibKeyEvent));
  if (subject == kNone || bytes.size() < sizeof(XlibKeyEvent)) return std::nullopt;
  const auto event = value_at<XlibKeyEvent>(bytes, 0);
  return KeyEvent{event.type == kXlibKeyPress, event.keycode, event.time};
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

}  // namespace rsvp
