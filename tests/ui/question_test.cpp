#include "ui/dialogs/question.h"

#include <gmock/gmock.h>

namespace rsvp::ui {
namespace {

Question question_after(std::initializer_list<KeyCode> keys, const std::string& text = "") {
  Question question({"TITLE", "the reason", "the risk", "do not", "do"});
  for (const KeyCode key : keys) question.press({{key}});
  for (const char character : text) question.type({character});
  return question;
}

TEST(Question, TakesOnlyADeliberateYes) {
  EXPECT_TRUE(question_after({}, "y").is_yes());
  EXPECT_TRUE(question_after({KeyCode::Down, KeyCode::Enter}).is_yes());
  EXPECT_FALSE(question_after({KeyCode::Down}, "x").is_over());
  for (const Question& refused : {question_after({KeyCode::Enter}), question_after({}, "ny"),
                                  question_after({KeyCode::Down, KeyCode::Escape})}) {
    EXPECT_TRUE(refused.is_over());
    EXPECT_FALSE(refused.is_yes());
  }
}

}  // namespace
}  // namespace rsvp::ui
