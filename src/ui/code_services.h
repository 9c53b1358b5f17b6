#pragma once

namespace rsvp {

// What the views of code need from the rest of rsvp, besides source files.
struct CodeServices {};

}  // namespace rsvp
