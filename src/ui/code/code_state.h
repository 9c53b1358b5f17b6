#pragma once

#include <cstdint>

namespace rsvp::ui {

enum class SourceLayout : std::uint8_t { Whole, ByLine, ByCost };

struct CodeState {
  enum class Shown : std::uint8_t { Nothing, Source, Instructions };

  Shown shown = Shown::Nothing;
  SourceLayout layout = SourceLayout::Whole;
  int first_column = 0;
  bool came_with_focus = false;  // the right panel had the focus already, so Esc closes the code first

  // In place of the trees.
  bool is_open() const { return shown != Shown::Nothing; }
  void close() { shown = Shown::Nothing; }
};

}  // namespace rsvp::ui
