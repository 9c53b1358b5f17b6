#pragma once

#include <gmock/gmock.h>

#include "ui/screen/screen.h"
#include "viewer.h"

namespace rsvp::ui {

inline bool overlap(const Box& a, const Box& b) {
  return a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom();
}

inline bool holds(const Box& outer, const Box& inner) {
  return inner.x >= outer.x && inner.y >= outer.y && inner.right() <= outer.right() &&
         inner.bottom() <= outer.bottom();
}

// A viewer with a screen.
class DrawnViewer : public testing::Test, public test::Viewer {
 protected:
  // Returns all text, having checked that none of it overlaps or leaves its panel.
  std::string draw(int width, int height) {
    screen.resize(width, height);
    screen.draw(view(), 10);
    presenter->resize(screen.viewport());
    const Canvas canvas = screen.draw(view(), 10);
    shapes = canvas.shapes();
    std::string all;
    std::vector<const TextShape*> earlier;
    for (const Shape& shape : canvas.shapes()) {
      const auto* text = std::get_if<TextShape>(&shape);
      if (text == nullptr) continue;
      EXPECT_TRUE(holds(text->panel, text->box) && holds({0, 0, width, height}, text->box)) << text->text;
      const auto under =
          std::ranges::find_if(earlier, [&](auto* other) { return overlap(other->box, text->box); });
      EXPECT_TRUE(under == earlier.end()) << text->text << " over " << (*under)->text;
      if (!earlier.empty() && earlier.back()->box.right() != text->box.x) all += ' ';
      all += text->text;
      earlier.push_back(text);
    }
    return all;
  }

  template <class Matcher>
  void expect_at_every_size(const Matcher& matcher) {
    for (const auto& [width, height] :
         {std::pair{900, 600}, {901, 1400}, {1000, 690}, {1920, 1080}, {3200, 1080}}) {
      screen = Screen(0.5);
      for (int cell = 0; cell != screen.metrics().cell; screen.perform(Command::Enlarge)) {
        screen.resize(width, height);
        cell = screen.metrics().cell;
        SCOPED_TRACE(fmt::format("{}x{}, characters {} wide", width, height, cell));
        EXPECT_THAT(draw(width, height), matcher);
      }
    }
  }

  // As the window does. The mouse acts on the last frame that was drawn.
  void send(const Event& event) {
    if (const Reaction reaction = screen.handle(event); reaction.input)
      presenter->perform(*reaction.input, presenter->view());
  }

  // Each key, and then its character.
  void key_in(std::string_view text) {
    for (const char typed : text) {
      send(KeyEvent{typed == ' ' ? Key{KeyCode::Space} : letter(static_cast<char>(std::toupper(typed)))});
      send(TextEvent{{typed}});
    }
  }

  // Of the last text in the last frame that has `part` in it.
  Box place_of(std::string_view part) const {
    for (std::size_t i = shapes.size(); i-- > 0;) {
      const auto* text = std::get_if<TextShape>(&shapes[i]);
      if (text != nullptr && text->text.find(part) != std::string::npos) return text->box;
    }
    ADD_FAILURE() << part << " is not on the screen";
    return {};
  }

  void click(const Box& box, MouseEvent::Kind kind = MouseEvent::Kind::Press) {
    send(MouseEvent{kind, box.x + box.width / 2, box.middle()});
    send(MouseEvent{MouseEvent::Kind::Release, box.x + box.width / 2, box.middle()});
  }

  std::vector<Shape> shapes;
  Screen screen;
};

}  // namespace rsvp::ui
