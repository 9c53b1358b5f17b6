#pragma once

#include "ui/toolkit/canvas.h"
#include "ui/toolkit/event.h"

namespace rsvp::ui {

// A screen that fills the window before there is a profile.
class Dialog {
 public:
  virtual ~Dialog() = default;

  // Every key and character, but Ctrl+Q.
  virtual void press(const KeyEvent& event) = 0;
  virtual void type(const std::string& text) = 0;

  // Mouse input from the areas that draw() declared, key hints included.
  virtual void point(const Input& input) = 0;

  // Called ten times a second. Returns whether to redraw.
  virtual bool tick() = 0;

  virtual void draw(Canvas& canvas, Box box) = 0;
  virtual bool is_over() const = 0;
};

}  // namespace rsvp::ui
