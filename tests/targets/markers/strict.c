// Uses the markers from standard C or C++, and before its first read, so that rsvp can come later.
#include <rsvp/rsvp.h>
#include <stdio.h>

void mark_elsewhere(void);

int main(void) {
#ifdef __cplusplus
  const RsvpScene scene("whole");
#else
  rsvp_scene_begin("whole");
#endif
  puts("ready");
  fflush(stdout);
  getchar();
  rsvp_frame();
  mark_elsewhere();
  rsvp_transaction_begin("job", 1);
  rsvp_hand_off(2);
  rsvp_take_up(2);
  rsvp_transaction_end(1);
#ifndef __cplusplus
  rsvp_scene_end("whole");
#endif
  return 0;
}
