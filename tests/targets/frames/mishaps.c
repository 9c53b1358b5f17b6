// A game at 100 frames a second, to which things happen on request. Each byte of its input asks for one:
// s saves, m takes 200 MB, h hangs for 7 s, c crashes and q ends it. The argument is how long physics takes,
// in microseconds, and it then ends by itself after 200 frames.
#include <fcntl.h>
#include <rsvp/rsvp.h>
#include <string.h>

#include "../target.h"

static char* volatile level;

FRAME void physics(double ms) {
  burn(ms);
}

FRAME void draw(void) {
  burn(2);
}

FRAME void save_game(void) {
  burn(400);
}

FRAME void load_level(void) {
  enum { Bytes = 200 << 20 };
  level = malloc(Bytes);
  for (long i = 0; i < Bytes; i += 4096) level[i] = 1;
}

FRAME void find_path(void) {
  for (const double end = wall_ms() + 7000; wall_ms() < end;) churn(150000);
}

FRAME void use_missing_item(void) {
  *(volatile char*)level = 1;
}

int main(int argc, char** argv) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
  for (int frame = 0; argc == 1 || frame < 200; ++frame) {
    char wish = 0;
    if (argc == 1 && read(STDIN_FILENO, &wish, 1) == 1 && wish == 'q') return 0;
    if (wish == 's') save_game();
    if (wish == 'm') load_level();
    if (wish == 'h') find_path();
    if (wish == 'c') use_missing_item();
    physics(argc > 1 ? strtod(argv[1], NULL) / 1000 : 1);
    draw();
    usleep(7000);
    rsvp_frame_expecting(10);
  }
}
