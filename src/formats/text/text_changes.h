#pragma once

#include "formats/text/text_parts.h"

namespace rsvp {

// The change of each function's share from the baseline's. Nothing without one.
void write_changes(TextPage& page, const Report& report);

}  // namespace rsvp
