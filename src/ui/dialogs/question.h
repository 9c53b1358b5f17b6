#pragma once

#include <string>
#include <utility>

#include "ui/toolkit/dialog.h"

namespace rsvp::ui {

// Asks for consent to something risky. The default answer is no.
class Question final : public Dialog {
 public:
  struct Text {
    std::string title;
    std::string reason;
    std::string risk;
    std::string no;
    std::string yes;
  };
  explicit Question(Text text) : text_(std::move(text)) {}

  void press(const KeyEvent& event) override;
  void type(const std::string& text) override;
  void point(const Input& input) override;
  bool tick() override { return false; }
  void draw(Canvas& canvas, Box box) override;
  bool is_over() const override { return is_over_; }

  bool is_yes() const { return is_over_ && selects_yes_; }

 private:
  void perform(Command command);
  void answer(bool yes);

  Text text_;
  bool selects_yes_ = false;
  bool is_over_ = false;
};

}  // namespace rsvp::ui
