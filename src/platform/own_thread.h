#pragma once

namespace rsvp {

// Shows in `top`, and when rsvp profiles itself.
void name_own_thread(const char* name);

}  // namespace rsvp
