#pragma once

#include <array>
#include <string>

#include "platform/linux/heap/preload_verdict.h"

namespace rsvp {

// The paths of the sampler's libraries, in the order of PreloadVerdict. Throws PreloadRefused.
//
// The files are never removed, and a later run uses them again. A program may be in the middle of an exec
// when rsvp ends, and the loader would complain of a missing library. A descriptor would not do either, since
// programs close those that they do not know.
std::array<std::string, kLibraryCount> place_preload_libraries();

}  // namespace rsvp
