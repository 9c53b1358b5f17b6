#pragma once

#include "model/disassembly.h"

namespace rsvp {

// What the views of code need from the rest of rsvp, besides source files. Left empty, they do without.
using CodeServices = CodeReader;

}  // namespace rsvp
