#pragma once

#include <cstddef>
#include <vector>

#include "platform/macos/mach/task_memory.h"

namespace rsvp::macos {

// A thin Mach-O file made from a loaded image: all of __TEXT, and a __LINKEDIT with only its symbols and
// function starts. Its other segments have no contents. Empty if there is no image at the address.
std::vector<std::byte> rebuild_image(const TaskMemory& memory, Address header);

}  // namespace rsvp::macos
