// What the programs of the corpus share: the stalls that they plant, and the file in which they say what they
// did. Its lines are "origin TIME", "pace TIME PERIOD", "idle FROM TO" and "stall FROM TO CAUSE", in
// milliseconds. score.py reads them.
#pragma once

#include <poll.h>
#include <rsvp/rsvp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline, used))
#define INLINED static inline __attribute__((always_inline))

static FILE* truth;

INLINED double clock_ms(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

INLINED double now_ms(void) {
  return clock_ms(CLOCK_MONOTONIC);
}

INLINED void work_for(double ms) {
  for (const double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms; clock_ms(CLOCK_THREAD_CPUTIME_ID) < end;) {
    for (int i = 0; i < 100000; ++i) __asm__ volatile("");
  }
}

// The limiters and the stalls share this helper, as they do in real programs.
OWN_FRAME static void sleep_ms(double ms) {
  if (ms > 0) usleep((useconds_t)(ms * 1e3));
}

INLINED void open_truth(void) {
  const char* path = getenv("TRUTH");
  truth = path != NULL ? fopen(path, "we") : stdout;
  if (truth == NULL) exit(1);
  setvbuf(truth, NULL, _IOLBF, 0);
}

// A report counts from the start of the run. This one transaction relates that to the clock.
INLINED void mark_origin(void) {
  rsvp_transaction_begin("origin", 1);
  fprintf(truth, "origin %f\n", now_ms());
  rsvp_transaction_end(1);
}

INLINED void note_pace(double period_ms) {
  fprintf(truth, "pace %f %f\n", now_ms(), period_ms);
}

INLINED void note_idle(double since) {
  fprintf(truth, "idle %f %f\n", since, now_ms());
}

INLINED void note_stall(double since, const char* cause) {
  fprintf(truth, "stall %f %f %s\n", since, now_ms(), cause);
}

OWN_FRAME static void autosave(double ms) {
  work_for(ms);
}

OWN_FRAME static void scan_devices(double ms) {
  sleep_ms(ms);
}

// Nothing ever comes through the pipe.
OWN_FRAME static void ask_server(double ms) {
  int ends[2];
  if (pipe(ends) != 0) exit(1);
  poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, (int)ms);
  close(ends[0]);
  close(ends[1]);
}
