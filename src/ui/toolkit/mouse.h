#pragma once

#include <optional>
#include <vector>

#include "ui/toolkit/canvas.h"
#include "ui/toolkit/event.h"

namespace rsvp::ui {

struct Reaction {
  std::optional<Input> input;
  bool needs_redraw = false;
};

// Turns mouse events into inputs by hit-testing the areas of the last frame.
class Mouse {
 public:
  void show(const Canvas& canvas) { areas_ = canvas.areas(); }
  Reaction handle(const MouseEvent& event);
  std::optional<Pixel> pointer() const { return pointer_; }

 private:
  const Area* top_area(const std::optional<Pixel>& place, bool Area::* wanted) const;
  Reaction act(const Area& area, Gesture gesture, const MouseEvent& event) const;
  Reaction move(const MouseEvent& event, const std::optional<Pixel>& from);

  std::vector<Area> areas_;
  std::optional<Pixel> pointer_;
  std::optional<Area> held_;
  Pixel pressed_at_;
  bool is_dragging_ = false;
};

}  // namespace rsvp::ui
