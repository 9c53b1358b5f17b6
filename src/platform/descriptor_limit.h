#pragma once

#include <cstddef>

namespace rsvp {

// Raises rsvp's limit on open descriptors as far as it may, and returns it. Launch the target before this,
// or it inherits the raised limit.
std::size_t descriptor_limit();

}  // namespace rsvp
