// A game loop with four hitches, each of another cause. It prints the count of its frames, and the least and
// the most that each planted hitch can have lasted.
#include <pthread.h>
#include <semaphore.h>

#include "../target.h"

#ifdef WITH_MARKERS
#include <rsvp/rsvp.h>
#else
#define rsvp_frame()
#endif

enum { Frames = 90, PeriodMs = 12, HitchMs = 70 };

static sem_t requested;
static sem_t decoded;

INLINED void nap(double ms) {
  if (ms > 0) nanosleep(&(struct timespec){.tv_nsec = (long)(ms * 1e6)}, NULL);
}

FRAME void end_frame(void) {
  rsvp_frame();
  churn(1);
}

FRAME void physics(double ms) {
  burn(ms);
}

FRAME void draw(void) {
  burn(2);
}

FRAME void compress(void) {
  burn(HitchMs);
}

FRAME void autosave(void) {
  burn(1);
  compress();
}

FRAME void poll_gamepad(void) {
  nap(HitchMs);
}

FRAME void decode_png(void) {
  burn(HitchMs);
}

FRAME void* serve_requests(void* unused) {
  pthread_setname_np(pthread_self(), "loader");
  for (;;) {
    while (sem_wait(&requested) != 0) continue;
    decode_png();
    sem_post(&decoded);
  }
  return unused;
}

FRAME void fetch_texture(void) {
  sem_post(&requested);
  while (sem_wait(&decoded) != 0) continue;
}

// Returns the function that it made slow, if any.
FRAME const char* update(int frame) {
  physics(frame == 78 ? HitchMs : 1);
  if (frame == 30) return autosave(), "autosave";
  if (frame == 46) return poll_gamepad(), "poll_gamepad";
  if (frame == 62) return fetch_texture(), "decode_png";
  return frame == 78 ? "physics" : NULL;
}

int main(void) {
  pthread_t loader;
  sem_init(&requested, 0, 0);
  sem_init(&decoded, 0, 0);
  pthread_create(&loader, NULL, serve_requests, NULL);
  meet_test();

  double before_last = wall_ms();
  double after_last = before_last;
  for (int frame = 0; frame < Frames; ++frame) {
    const char* planted = update(frame);
    draw();
    nap(after_last + PeriodMs - wall_ms());
    const double before = wall_ms();
    end_frame();
    const double after = wall_ms();
    if (planted != NULL) printf("%s %f %f\n", planted, before - after_last, after - before_last);
    before_last = before;
    after_last = after;
  }
  printf("frames %d %d\n", Frames, Frames);
}
