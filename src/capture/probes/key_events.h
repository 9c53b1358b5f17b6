#pragma once

#include <cstdint>
#include <optional>

#include "symbols/byte_reader.h"

// What the arguments of a call say about a key. Only registers and the top of the stack can be used, since
// the rest of the target's memory has changed by the time that rsvp reads a hit.
namespace rsvp {

enum class KeyFormat : std::uint8_t {
  Xlib,    // a pointer to an XKeyEvent
  XInput,  // a pointer to any XEvent of a program that takes its keys from XInput 2, as GTK does
  Qt,      // a QEvent::Type, and then a Qt::Key
  Keysym,  // of a key that was pressed
};

struct KeyEvent {
  enum class Type : std::uint8_t {
    Other,  // a release, a modifier, or no key at all
    Press,
    ModifierNotice,  // the event before this one, if it was a press, was that of a modifier
  };

  Type type = Type::Other;
  KeyFormat format = KeyFormat::Xlib;
  // Only for Xlib, where one event may be passed to several calls.
  std::uint32_t keycode = 0;
  std::uint64_t server_time = 0;

  bool operator==(const KeyEvent&) const = default;
};

// The bytes begin at the event. If they are too few, it counts as no key.
KeyEvent key_event_of_xlib(Bytes event);
KeyEvent key_event_of_xinput(Bytes event);
KeyEvent key_event_of_qt(std::uint32_t type, std::uint32_t key);
KeyEvent key_event_of_keysym(std::uint32_t keysym);

// Picks one event for each press. A press may pass through several libraries, so only the first format in
// which one is seen counts from then on.
class PressFilter {
 public:
  enum class Decision : std::uint8_t { Ignore, Press, WithdrawPress };

  bool accepts(KeyFormat format) const { return !format_ || format == format_; }
  Decision decide(const KeyEvent& event);

 private:
  std::optional<KeyFormat> format_;
  KeyEvent last_;
};

}  // namespace rsvp
