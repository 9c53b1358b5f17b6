// Plays 400 frames of a set amount of work. The argument is that work in percent, and all that it adds or
// takes away is in physics.
#include <rsvp/rsvp.h>
#include <stdlib.h>
#include <unistd.h>

// Each step waits for the one before, so that its time does not depend on what shares the core.
#define WORK(name)                                           \
  __attribute__((noinline)) static void name(long steps) {   \
    for (unsigned long long state = 1; steps > 0; --steps) { \
      state *= state;                                        \
      __asm__ volatile("# " #name : "+r"(state));            \
    }                                                        \
  }
WORK(physics)
WORK(animate)
WORK(draw)
WORK(mix_audio)

int main(int argc, char** argv) {
  const long percent = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
  const long steps_for_a_percent = 60000;
  for (int frame = 0; frame < 400; ++frame) {
    physics((percent - 70) * steps_for_a_percent);
    animate(20 * steps_for_a_percent);
    draw(35 * steps_for_a_percent);
    mix_audio(15 * steps_for_a_percent);
    usleep(2000);
    rsvp_frame();
  }
}
