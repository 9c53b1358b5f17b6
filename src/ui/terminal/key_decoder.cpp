#include "ui/terminal/key_decoder.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "base/text.h"

namespace rsvp::ui {
namespace {

constexpr char kEscapeByte = '\x1b';
constexpr std::size_t kLongestSequence = 64;
constexpr int kPasteBegins = 200;
constexpr int kPasteEnds = 201;

constexpr auto kKeysByLetter = std::to_array<std::pair<int, KeyCode>>({{'A', KeyCode::Up},
                                                                       {'B', KeyCode::Down},
                                                                       {'C', KeyCode::Right},
                                                                       {'D', KeyCode::Left},
                                                                       {'F', KeyCode::End},
                                                                       {'H', KeyCode::Home},
                                                                       {'M', KeyCode::Enter},
                                                                       {'P', KeyCode::F1},
                                                                       {'Z', KeyCode::Tab}});

constexpr auto kKeysByNumber = std::to_array<std::pair<int, KeyCode>>({{1, KeyCode::Home},
                                                                       {3, KeyCode::Delete},
                                                                       {4, KeyCode::End},
                                                                       {5, KeyCode::PageUp},
                                                                       {6, KeyCode::PageDown},
                                                                       {7, KeyCode::Home},
                                                                       {8, KeyCode::End},
                                                                       {11, KeyCode::F1},
                                                                       {18, KeyCode::F7},
                                                                       {19, KeyCode::F8},
                                                                       {20, KeyCode::F9},
                                                                       {21, KeyCode::F10}});

KeyCode key_listed_in(std::span<const std::pair<int, KeyCode>> keys, int name) {
  const auto found = std::ranges::find(keys, name, &std::pair<int, KeyCode>::first);
  return found == keys.end() ? KeyCode::None : found->second;
}

int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// As xterm sends them: "5~" is PgUp, and "1;6D" is Left with the modifiers 6 - 1.
Key key_of_sequence(std::string_view numbers, char last) {
  const std::size_t semicolon = numbers.find(';');
  const auto modifiers = static_cast<unsigned>(
      semicolon == std::string_view::npos ? 0
                                          : std::max(1, leading_number(numbers.substr(semicolon + 1))) - 1);
  constexpr unsigned kShiftBit = 1;
  constexpr unsigned kControlBit = 4;
  if ((modifiers & ~(kShiftBit | kControlBit)) != 0) return {};
  return {last == '~' ? key_listed_in(kKeysByNumber, leading_number(numbers))
                      : key_listed_in(kKeysByLetter, last),
          (modifiers & kShiftBit) != 0 || last == 'Z', (modifiers & kControlBit) != 0};
}

Key key_of_byte(unsigned char byte) {
  if (byte == '\r' || byte == '\n') return {KeyCode::Enter};
  if (byte == '\t') return {KeyCode::Tab};
  if (byte == ' ') return {KeyCode::Space};
  if (byte == '\b' || byte == 0x7f) return {KeyCode::Backspace};
  if (byte >= ' ') return {static_cast<KeyCode>(std::toupper(byte)), std::isupper(byte) != 0};
  const auto name = static_cast<char>(byte + '@');
  // They erase a line and a word in a shell.
  return name == 'U' || name == 'W' ? Key{.code = KeyCode::Backspace, .control = true} : controlled(name);
}

}  // namespace

std::size_t KeyDecoder::take_escape(std::string_view bytes, std::vector<Event>& events) {
  if (bytes.size() < 2) return 0;
  if (bytes[1] == kEscapeByte) {
    // Some terminals send Alt+arrow as Esc and then the arrow's sequence.
    if (bytes.size() > 2 && (bytes[2] == '[' || bytes[2] == 'O')) {
      std::vector<Event> with_alt;
      const std::size_t used = take_escape(bytes.substr(1), with_alt);
      return used == 0 ? 0 : used + 1;
    }
    if (!is_pasting_) events.emplace_back(KeyEvent{{KeyCode::Escape}});
    return 1;
  }
  if (bytes[1] != '[' && bytes[1] != 'O') return 2;  // Alt with a key

  // The Linux console has its own way for F1 to F5.
  const bool is_console_key = bytes.substr(1).starts_with("[[");
  std::size_t last = is_console_key ? 3 : 2;
  while (last < bytes.size() && bytes[last] >= ' ' && bytes[last] < '@' && bytes[last] != '$') ++last;
  if (last >= bytes.size()) return bytes.size() > kLongestSequence ? bytes.size() : 0;
  if (bytes[last] == kEscapeByte) return last;

  const std::string_view numbers = bytes.substr(2, last - 2);
  const int number = leading_number(numbers);
  if (bytes[last] == '~' && (number == kPasteBegins || number == kPasteEnds))
    is_pasting_ = number == kPasteBegins;
  const Key key = is_console_key ? Key{bytes[last] == 'A' ? KeyCode::F1 : KeyCode::None}
                                 : key_of_sequence(numbers, bytes[last]);
  if (key.code != KeyCode::None && !is_pasting_) events.emplace_back(KeyEvent{key});
  return last + 1;
}

std::size_t KeyDecoder::take_character(std::string_view bytes, std::vector<Event>& events) const {
  const std::optional<DecodedCharacter> character = decode_utf8(bytes);
  if (!character) {
    const bool may_go_on =
        bytes.size() < 4 && std::ranges::all_of(bytes, [](unsigned char byte) { return byte >= 0x80; });
    return may_go_on ? 0 : 1;
  }
  if (character->bytes == 1 && !is_pasting_)
    events.emplace_back(KeyEvent{key_of_byte(static_cast<unsigned char>(bytes[0]))});
  const std::string_view text = bytes.substr(0, character->bytes);
  if (printable(text) == text) events.emplace_back(TextEvent{std::string(text)});
  return character->bytes;
}

std::vector<Event> KeyDecoder::feed(std::string_view bytes) {
  pending_ += bytes;
  std::vector<Event> events;
  std::string_view rest = pending_;
  while (!rest.empty()) {
    const std::size_t used =
        rest[0] == kEscapeByte ? take_escape(rest, events) : take_character(rest, events);
    if (used == 0) break;
    rest.remove_prefix(used);
  }
  pending_.erase(0, pending_.size() - rest.size());
  return events;
}

std::vector<Event> KeyDecoder::after_silence() {
  // End a paste whose closing sequence was lost, or all later keys would be ignored.
  const bool was_pasting = std::exchange(is_pasting_, false);
  if (std::exchange(pending_, "") != std::string{kEscapeByte} || was_pasting) return {};
  return {KeyEvent{{KeyCode::Escape}}};
}

}  // namespace rsvp::ui
