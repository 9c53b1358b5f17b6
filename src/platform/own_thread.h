#pragma once

namespace rsvp {

// Shows in `top`, and when rsvp profiles itself.
void name_own_thread(const char* name);

// Asks to run sooner after waking on a busy machine, but for no more time in all.
void wake_own_thread_promptly();

}  // namespace rsvp
