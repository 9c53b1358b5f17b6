#pragma once

#include "base/error.h"

namespace rsvp {

// Perf events cannot be had, and the target is untouched. Only the user may choose ptrace instead.
class PerfRefused : public Error {
 public:
  using Error::Error;
};

}  // namespace rsvp
