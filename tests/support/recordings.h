#pragma once

#include <fmt/core.h>

#include <string>

#include "formats/recording/layout.h"
#include "formats/recording/reader.h"
#include "formats/recording/writer.h"

namespace rsvp::test {

// Every field, so that equal texts mean equal values.
template <class T>
std::string describe(const T& value) {
  std::string text;
  if constexpr (std::same_as<T, Event>) {
    text = describe(value.time) + std::visit(
                                      []<class Kind>(const Kind& what) {
                                        return fmt::format(" #{}{}\n", wire::kTagOf<Kind>, describe(what));
                                      },
                                      value.what);
  } else if constexpr (wire::Composite<T>) {
    wire::for_each_field(value, [&](const auto& field) { text += describe(field) + ","; });
    text = "{" + text + "}";
  } else if constexpr (wire::kIsA<T, std::vector>) {
    for (const auto& item : value) text += describe(item) + " ";
    text = "[" + text + "]";
  } else if constexpr (wire::kIsA<T, std::optional>) {
    text = value ? describe(*value) : "none";
  } else if constexpr (std::same_as<T, Timestamp>) {
    text = describe(value.time_since_epoch());
  } else if constexpr (std::same_as<T, Duration>) {
    text = describe(value.count());
  } else if constexpr (std::is_enum_v<T>) {
    text = describe(static_cast<int>(value));
  } else if constexpr (requires { value.value; }) {
    text = describe(value.value);
  } else {
    text = fmt::format("{}", value);
  }
  return text;
}

// A block closes after each CaughtUp.
inline std::string recording_of(const Events& events, const FrameRules& rules = {}) {
  RecordingWriter writer(CommandLines::Include);
  writer.begin(rules);
  for (const Event& event : events) {
    writer.add(event);
    if (std::holds_alternative<CaughtUp>(event.what)) writer.seal();
  }
  writer.end();
  return writer.take();
}

struct Opened {
  Events events;
  Events conclusion;
  FrameRules rules;
  std::string warnings;  // of the conclusion
  bool is_whole = false;
  std::string damage;
};

// Throws Error.
inline Opened open_recording(std::string_view bytes, std::size_t piece = 4096) {
  RecordingReader reader("run.rsvp");
  Opened opened;
  for (; !bytes.empty(); bytes.remove_prefix(std::min(piece, bytes.size()))) {
    reader.feed(bytes.substr(0, piece));
    for (Events events = reader.next(); !events.empty(); events = reader.next())
      opened.events.insert(opened.events.end(), events.begin(), events.end());
  }
  opened.conclusion = reader.finish();
  for (const Event& event : opened.conclusion) {
    if (const auto* warning = std::get_if<Warning>(&event.what)) opened.warnings += text_of(*warning) + "\n";
  }
  opened.rules = reader.rules();
  opened.is_whole = reader.is_whole();
  opened.damage = reader.damage().value_or("");
  return opened;
}

}  // namespace rsvp::test
