#pragma once

#include <vector>

#include "analysis/history/symbols.h"

namespace rsvp {

// The stacks without their hidden locations, under the same ids. The row of a hidden location repeats that of
// its nearest shown caller, and no row has it for a parent. So code that follows parents never meets one, and
// an interpreter's time goes to the line that it runs:
//
//   id   all                    shown
//   1    main:5                 main:5
//   2    1 > evaluate           main:5
//   3    2 > PyObject_Call      main:5
//   4    3 > compress           1 > compress
//
// Of rows that are equal once shown, only the first is a parent.
class ShownStacks {
 public:
  // Until there is one, this keeps nothing.
  void note_hidden_location() { is_needed_ = true; }
  bool differs() const { return is_needed_; }

  // `all` may only have grown since the last call.
  void update(const StackRows& all, const Symbols& symbols);
  StackRows rows(const StackRows& all) const { return is_needed_ ? rows_ : all; }
  void start_over();

 private:
  bool is_needed_ = false;
  StackRows rows_;
  std::vector<StackId> as_parent_;  // by id
  FlatIndex<StackId> first_ids_;
};

// Makes `symbols.stacks` show or hide the hidden locations.
void show_interpreter(Symbols& symbols, bool shows);

}  // namespace rsvp
