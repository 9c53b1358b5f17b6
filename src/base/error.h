#pragma once

#include <stdexcept>

namespace rsvp {

// A failure to show to the user as it is: the message gives the cause and, where there is one, the cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace rsvp
