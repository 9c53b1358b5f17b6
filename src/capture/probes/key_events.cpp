#include "capture/probes/key_events.h"

#include <algorithm>
#include <array>
#include <utility>

namespace rsvp {
namespace {

// The numbers of the core protocol, of XInput 2 and of XKB.
constexpr std::int32_t kXKeyPress = 2;
constexpr std::int32_t kXGenericEvent = 35;
constexpr std::int32_t kXFirstExtensionEvent = 64;
constexpr std::int32_t kXInputKeyPress = 2;
constexpr std::int32_t kXkbStateNotify = 2;
constexpr std::uint32_t kXkbHeldModifiers = 1U << 1U;

// XKeyEvent, XGenericEventCookie and XkbStateNotifyEvent, as far as they are needed.
struct XlibKeyEvent {
  std::int32_t type;
  std::array<std::uint64_t, 6> serial_to_subwindow;
  std::uint64_t time;
  std::array<std::int32_t, 5> positions_and_state;
  std::uint32_t keycode;
};
struct XlibCookie {
  std::int32_t type;
  std::array<std::uint64_t, 3> serial_to_display;
  std::int32_t extension;
  std::int32_t event_type;
};
struct XlibStateNotice {
  std::int32_t type;
  std::array<std::uint64_t, 4> serial_to_time;
  std::int32_t xkb_type;
  std::int32_t device;
  std::uint32_t changed;
  std::array<std::int32_t, 11> groups_to_buttons;
  std::uint8_t keycode;
  std::uint8_t event_type;  // of the event that changed the state
};

// Shift, Control, Alt, AltGr, Super and the locks. X servers on Linux number keys as evdev does, plus 8, and
// add some modifiers that no keyboard has.
bool is_modifier_keycode(std::uint32_t keycode) {
  constexpr auto kModifiers =
      std::to_array<std::uint32_t>({37, 50, 62, 64, 66, 77, 92, 105, 108, 133, 134, 203, 204, 205, 206, 207});
  return std::ranges::binary_search(kModifiers, keycode);
}

// The ranges of IsModifierKey in X11/Xutil.h.
bool is_modifier_keysym(std::uint32_t keysym) {
  return (keysym >= 0xffe1 && keysym <= 0xffee) || (keysym >= 0xfe01 && keysym <= 0xfe13) ||
         keysym == 0xff7e || keysym == 0xff7f;
}

// Key_Shift to Key_NumLock, Super and Hyper on both sides, Key_AltGr and Key_Mode_switch.
bool is_qt_modifier(std::uint32_t key) {
  return (key >= 0x0100'0020 && key <= 0x0100'0025) || key == 0x0100'0053 || key == 0x0100'0054 ||
         key == 0x0100'0056 || key == 0x0100'0057 || key == 0x0100'1103 || key == 0x0100'117e;
}

KeyEvent::Type press_if(bool is_press) {
  return is_press ? KeyEvent::Type::Press : KeyEvent::Type::Other;
}

}  // namespace

KeyEvent key_event_of_xlib(Bytes event) {
  if (event.size() < sizeof(XlibKeyEvent)) return {};
  const auto key = value_at<XlibKeyEvent>(event, 0);
  // An input method passes on composed text as a press of no key.
  return {press_if(key.type == kXKeyPress && key.keycode != 0 && !is_modifier_keycode(key.keycode)),
          KeyFormat::Xlib, key.keycode, key.time};
}

// An XInput event has only its type on the stack, and not its key. But the server follows the press of a
// modifier with a notice of the keyboard's new state.
KeyEvent key_event_of_xinput(Bytes event) {
  if (event.size() < sizeof(XlibStateNotice)) return {KeyEvent::Type::Other, KeyFormat::XInput};
  const auto notice = value_at<XlibStateNotice>(event, 0);
  if (notice.type >= kXFirstExtensionEvent && notice.xkb_type == kXkbStateNotify &&
      notice.event_type == kXKeyPress && (notice.changed & kXkbHeldModifiers) != 0)
    return {KeyEvent::Type::ModifierNotice, KeyFormat::XInput};
  const auto cookie = value_at<XlibCookie>(event, 0);
  return {press_if(cookie.type == kXGenericEvent && cookie.event_type == kXInputKeyPress), KeyFormat::XInput};
}

KeyEvent key_event_of_qt(std::uint32_t type, std::uint32_t key) {
  constexpr std::uint32_t kQtKeyPress = 6;
  return {press_if(type == kQtKeyPress && !is_qt_modifier(key)), KeyFormat::Qt};
}

KeyEvent key_event_of_keysym(std::uint32_t keysym) {
  return {press_if(keysym != 0 && !is_modifier_keysym(keysym)), KeyFormat::Keysym};
}

PressFilter::Decision PressFilter::decide(const KeyEvent& event) {
  if (!accepts(event.format)) return Decision::Ignore;
  // Xlib's calls for one press can have others between them.
  if (event.format == KeyFormat::Xlib && (event.type != KeyEvent::Type::Press || event == last_))
    return Decision::Ignore;
  const bool follows_press = std::exchange(last_, event).type == KeyEvent::Type::Press;
  if (event.type == KeyEvent::Type::ModifierNotice && follows_press) return Decision::WithdrawPress;
  if (event.type != KeyEvent::Type::Press) return Decision::Ignore;
  format_ = event.format;
  return Decision::Press;
}

}  // namespace rsvp
