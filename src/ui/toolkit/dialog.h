#pragma once

#include "ui/toolkit/canvas.h"
#include "ui/toolkit/event.h"

namespace rsvp::ui {

// Something that has the whole window before there is a profile.
class Dialog {
 public:
  virtual ~Dialog() = default;

  // Every key and character, but Ctrl+Q.
  virtual void press(const KeyEvent& event) = 0;
  virtual void type(const std::string& text) = 0;

  // From the areas that it has declared on the canvas, key hints included.
  virtual void point(const Input& input) = 0;

  // Ten times a second. Whether it has to be drawn again.
  virtual bool tick() = 0;

  virtual void draw(Canvas& canvas, Box box) = 0;
  virtual bool is_over() const = 0;
};

}  // namespace rsvp::ui
