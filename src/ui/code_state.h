#pragma once

namespace rsvp::ui {

struct CodeState {
  bool source = false;

  // In place of the trees.
  bool is_open() const { return source; }
  void close() { source = false; }
};

}  // namespace rsvp::ui
