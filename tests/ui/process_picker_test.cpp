#include "ui/dialogs/process_picker.h"

#include "drawn_viewer.h"

namespace rsvp::ui {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Picking : public testing::Test {
 protected:
  Picking() { offer({server, game, editor}); }

  void offer(std::vector<OfferedProcess> processes) {
    news = std::move(processes);
    picker.tick();
  }

  void press(KeyCode code) { picker.press({{code}}); }

  // As on a keyboard, each character follows its key.
  void type(std::string_view text) {
    for (const char c : text) {
      picker.press({letter(static_cast<char>(std::toupper(c)))});
      picker.type({c});
    }
  }

  Pid enter() {
    press(KeyCode::Enter);
    return picker.choice();
  }

  // Returns all text, having checked that none of it overlaps or leaves the window.
  std::string draw(int width = 900, int cell = 8) {
    Canvas canvas(Metrics{cell});
    const Box window{0, 0, width, 600};
    picker.draw(canvas, window);
    std::string all;
    std::vector<Box> taken;
    for (const Shape& shape : canvas.shapes()) {
      const auto* text = std::get_if<TextShape>(&shape);
      if (text == nullptr) continue;
      const auto covers = [&](const Box& other) { return overlap(other, text->box); };
      EXPECT_TRUE(holds(window, text->box) && std::ranges::none_of(taken, covers)) << text->text;
      taken.push_back(text->box);
      all += text->text + " ";
    }
    return all;
  }

  const OfferedProcess server{{30}, "server", "www", "server --game", 2.5, 1 << 20, "not yours: needs sudo"};
  const OfferedProcess game{{10}, "game", "ann", "./game " + std::string(500, 'x'), 0.9, 300 << 20};
  const OfferedProcess editor{{20}, "jed", "ann", "jed notes.txt"};
  std::optional<std::vector<OfferedProcess>> news;
  ProcessPicker picker{[this] { return std::exchange(news, {}); }};
};

TEST_F(Picking, ShowsEachProcessWithItsFiguresAtAnySize) {
  EXPECT_THAT(draw(), ContainsRegex("250% .*30 www server .*needs sudo.* 90% 300 MB 10 ann game"));
  offer(std::vector(500, game));
  for (const int width : {400, 900, 1920}) {
    for (const int cell : {6, 8, 16}) EXPECT_THAT(draw(width, cell), HasSubstr("90%"));
  }
}

TEST_F(Picking, LettersSearchAndANameComesBeforeAMention) {
  type("GAME");
  EXPECT_THAT(draw(), HasSubstr("2 of 3"));
  EXPECT_EQ(enter(), game.pid);
}

TEST_F(Picking, EnterWithoutAMatchDoesNothingAndEscapeClearsBeforeItQuits) {
  type("j");
  picker.type("é");
  EXPECT_THAT(draw(), HasSubstr("No process matches"));
  EXPECT_FALSE(enter());
  press(KeyCode::Backspace);
  EXPECT_THAT(draw(), HasSubstr("1 of 3"));
  press(KeyCode::Escape);
  EXPECT_FALSE(picker.is_over());
  press(KeyCode::Escape);
  EXPECT_TRUE(picker.is_over());
  EXPECT_FALSE(picker.choice());
}

TEST_F(Picking, TheOrderStandsWhileTheUserMovesAndTheSelectionStaysOnItsProcess) {
  press(KeyCode::Down);
  offer({editor, server, game});
  EXPECT_THAT(draw(), ContainsRegex("server.*game.*jed"));
  for (int tick = 0; tick < 100; ++tick) offer({editor, server, game});
  EXPECT_THAT(draw(), ContainsRegex("jed.*server.*game"));
  EXPECT_EQ(enter(), game.pid);
}

TEST_F(Picking, ARefusalIsShownAndAnotherCanBeChosenByMouse) {
  EXPECT_EQ(enter(), server.pid);
  picker.refuse("PID 30 belongs to another user (www): run rsvp with sudo");
  EXPECT_FALSE(picker.is_over());
  EXPECT_THAT(draw(), HasSubstr("run rsvp with sudo"));
  picker.point(Pointed{Gesture::DoubleClick, {.part = Part::Dialog, .id = editor.pid.value}});
  EXPECT_EQ(picker.choice(), editor.pid);
}

}  // namespace
}  // namespace rsvp::ui
