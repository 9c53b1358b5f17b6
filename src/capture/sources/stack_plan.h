#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "capture/unwind/unwinder.h"

namespace rsvp {

// How much of a suspended thread's stack to copy. Too little loses callers and too much holds the thread, so
// it learns where each stack ends from the unwinding of earlier samples. Any thread may call it.
class StackPlan {
 public:
  static constexpr std::size_t kMaxBytes = 16U << 20U;

  struct Copy {
    std::size_t bytes = 0;
    std::optional<Address> link;  // as in StackExtent
  };
  Copy copy_from(Address stack_pointer) const;

  void set_writable_ends(std::vector<Address> ends);
  void learn(std::span<const StackExtent> extents);
  // A copy of `bytes` from here did not suffice.
  void was_too_short(Address stack_pointer, std::size_t bytes);

 private:
  using Extents = std::map<Address, StackExtent>;  // by their ends
  Extents::const_iterator extent_around(Address stack_pointer) const;

  mutable std::mutex mutex_;
  Extents extents_;
  std::vector<Address> writable_ends_;
  std::size_t reach_ = 1U << 20U;  // for a stack whose end is not known yet
};

}  // namespace rsvp
