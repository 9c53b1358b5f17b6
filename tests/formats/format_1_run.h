#pragma once

#include "model/events.h"

namespace rsvp::test {

// What format_1.rsvp holds: every event, field and enumerator that the first release knew. Like that file, it
// never changes.
Events format_1_events();
FrameRules format_1_rules();

}  // namespace rsvp::test
