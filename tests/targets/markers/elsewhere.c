// A second file of a program, or a library with a ring of its own.
#include <rsvp/rsvp.h>

void mark_elsewhere(void) {
  rsvp_frame_expecting(2);
}
