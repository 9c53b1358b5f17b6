#pragma once

#include <stdexcept>

namespace rsvp {

// An error to show to the user verbatim. The message gives the cause and, if there is one, the fix.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace rsvp
