#pragma once

#include <vector>

#include "analysis/profile/query.h"

namespace rsvp {

// The functions that a query merges into their callers.
class Merges {
 public:
  Merges() = default;
  Merges(const Snapshot& snapshot, const Query& query);

  bool is_empty() const { return is_empty_; }
  bool has(FunctionId function) const { return function.value < merged_.size() && merged_[function.value]; }
  // Whether it is merged because only the program's own code is wanted, or because it is standard code in a
  // measure of blocks.
  bool is_foreign(FunctionId function) const {
    return function.value < foreign_.size() && foreign_[function.value];
  }
  // `caller` is the one that is shown above it, if any. A function without a known caller has nothing to be
  // merged into, so it stays, unless it is the plumbing that starts a thread.
  bool shows(FunctionId function, FunctionId caller) const {
    return !has(function) || (lacks_function(caller) && !is_foreign(function));
  }

  // True for a stack of which nothing is shown but a placeholder such as [incomplete].
  static bool lacks_function(FunctionId innermost) {
    return !innermost || innermost == kIncompleteFunction || innermost == kTrimmedFunction;
  }

  bool operator==(const Merges&) const = default;

 private:
  std::vector<bool> merged_;
  std::vector<bool> foreign_;  // may be empty
  bool is_empty_ = true;
};

// What a stack with none of the program's own code is shown as: the function by which its thread entered a
// library, or else its innermost real one.
FunctionId stand_in_for(const Snapshot& snapshot, StackId stack);

}  // namespace rsvp
