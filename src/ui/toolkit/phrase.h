#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ui/toolkit/keys.h"
#include "ui/toolkit/theme.h"

// Coloured text on a grid of characters. A line must fit any width, so a panel writes its longest form and
// ranks the parts that it can do without. drop_optional() removes all spans of the highest rank together,
// until the line fits. Only then does cut() truncate what is left.
//
//   ranks     00000011111112222222222
//   wide      997 Hz (perf)  idle 12%
//   narrow    997 Hz (perf)
//   least     997 Hz
//
// Nested optional parts keep the higher rank. A character counts as one column, even a wide one.
namespace rsvp::ui {

struct Span {
  std::string text;
  Colour colour = theme::kText;
  bool bold = false;
  int drop_rank = 0;               // 0 is never dropped
  std::optional<double> meter;     // drawn as a bar, filled to this share, as wide as the text
  std::optional<Command> command;  // sent on a click
};

struct Phrase {
  std::vector<Span> spans;

  Phrase() = default;
  Phrase(std::string text, Colour colour, bool bold = false) : spans{{std::move(text), colour, bold}} {}

  Phrase& operator+=(const Phrase& more);
  int columns() const;
};

Phrase operator+(Phrase first, const Phrase& second);

Phrase label(std::string text);
Phrase faint(std::string text);
Phrase plain(std::string text);
Phrase figure(std::string text);
Phrase heading(std::string text);
Phrase meter(double share, int columns, Colour colour);
Phrase optional_part(int rank, Phrase phrase);
Phrase acting(Command command, Phrase phrase);  // makes it clickable; hints already are

// A command's key, in brackets: within a word that has its letter, as in "sa[V]e", or alone.
Phrase hint_within(Command command, std::string_view word);
Phrase hint(Command command);
Phrase hint_before(Command command, std::string words);  // "[N] next"

// Drops optional spans from both until they fit side by side, or none is left.
void drop_optional(Phrase& left, Phrase& right, int columns);

// Ends with an ellipsis if it was too long.
Phrase cut(Phrase phrase, int columns);

// Shortens a qualified name by whole scopes from the left, to keep the function's own name.
std::string shorten_name(std::string_view name, int columns);

// Breaks at spaces where it can. Past `max_lines`, the last line ends with an ellipsis.
std::vector<std::string> wrap(std::string_view text, int columns, int max_lines = 100);

// As many items on a line as fit whole, two columns apart.
std::vector<Phrase> flow(const std::vector<Phrase>& items, int columns);

int columns_of(std::string_view text);

}  // namespace rsvp::ui
