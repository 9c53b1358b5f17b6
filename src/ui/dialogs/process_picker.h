#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/offered_process.h"
#include "ui/toolkit/dialog.h"
#include "ui/toolkit/scroller.h"

namespace rsvp::ui {

// The list of processes that the window shows when rsvp is given no target.
class ProcessPicker final : public Dialog {
 public:
  // Never waits: it gives a list only when it has a new one. The busiest come first.
  using Feed = std::function<std::optional<std::vector<OfferedProcess>>()>;

  explicit ProcessPicker(Feed feed) : feed_(std::move(feed)) {}

  void press(const KeyEvent& event) override;
  void type(const std::string& text) override;
  void point(const Input& input) override;
  bool tick() override;
  void draw(Canvas& canvas, Box box) override;
  bool is_over() const override { return is_over_; }

  // None if the user left without choosing.
  Pid choice() const { return choice_; }

  // Reopens the picker, and shows why the choice could not be profiled.
  void refuse(std::string reason);

 private:
  void perform(Command command);
  void filter();
  void search_anew();
  void select(std::size_t row);
  std::size_t selected_row() const;

  Feed feed_;
  std::optional<std::vector<OfferedProcess>> processes_;
  std::vector<const OfferedProcess*> rows_;  // those that match the search
  std::string search_;
  Pid selected_;
  int ticks_to_hold_ = 0;  // the order is frozen while the user moves through it
  std::size_t visible_rows_ = 0;
  std::string refusal_;
  Scroller scroller_;
  Pid choice_;
  bool is_over_ = false;
};

}  // namespace rsvp::ui
