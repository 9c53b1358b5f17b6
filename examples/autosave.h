#pragma once

#include <vector>

#include "tracer.h"

namespace demo {

// The frames since the last save.
using Replay = std::vector<Image>;

// Compresses and writes the replay on the calling thread, so the game stands still meanwhile. The file has
// no name, and so cannot be left behind.
void autosave(Replay replay);

}  // namespace demo
