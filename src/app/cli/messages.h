#pragma once

#include <string_view>

namespace rsvp {

// A line on standard error, under rsvp's name. A closed or broken stream is no reason to fail.
void tell_user(std::string_view message);

// While one exists, messages for a terminal are held back. Its destructor prints them.
class HeldMessages {
 public:
  HeldMessages();
  HeldMessages(const HeldMessages&) = delete;
  HeldMessages& operator=(const HeldMessages&) = delete;
  ~HeldMessages();
};

// One line on standard error that is rewritten in place, where that is a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  bool is_visible() const;
  void show(std::string_view text);

 private:
  bool is_terminal_;
  bool has_shown_ = false;
};

}  // namespace rsvp
