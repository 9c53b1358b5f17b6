#pragma once

#include <optional>
#include <string>

#include "capture/python/objects.h"

namespace rsvp {

// The name of the Thread object whose method runs in this frame. Nothing if it has none that tells anything.
std::optional<std::string> name_of_python_thread(const PythonObjects& objects, Address frame);

}  // namespace rsvp
