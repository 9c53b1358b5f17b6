// A game at 60 frames a second whose threads and processes come and go: 20 threads a second, each in new
// stacks, and 4 processes. Every twenty seconds a frame is late. The argument multiplies the threads and
// processes.
#include <pthread.h>
#include <rsvp/rsvp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "new_stacks.h"

static double thread_seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void work_for(double seconds) {
  for (const double end = thread_seconds() + seconds; thread_seconds() < end;) go_down(24);
}

static void* job(void* unused) {
  work_for(0.002);
  return unused;
}

// Each third child runs no other program.
static void start_child(unsigned number) {
  static const char* const scripts[] = {"ls -l /usr/lib | sort >/dev/null", "seq 20000 | gzip >/dev/null"};
  if (fork() != 0) return;
  if (number % 3 < 2) execl("/bin/sh", "sh", "-c", scripts[number % 3], (char*)NULL);
  work_for(0.005);
  _exit(0);
}

__attribute__((noinline)) static void save_game(void) {
  for (const double end = thread_seconds() + 0.06; thread_seconds() < end;) {
    for (volatile int i = 0; i < 20000; ++i) continue;
  }
}

int main(int argc, char** argv) {
  const long times = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  puts("ready");
  fflush(stdout);
  unsigned children = 0;
  for (unsigned frame = 1;; ++frame) {
    for (long i = 0; i < times; ++i) {
      pthread_t thread;
      if ((frame + i) % 3 == 0 && pthread_create(&thread, NULL, job, NULL) == 0) pthread_detach(thread);
      if ((frame + i) % 15 == 0) start_child(children++);
    }
    while (waitpid(-1, NULL, WNOHANG) > 0) continue;
    if (frame % 1200 == 0) save_game();
    usleep(16000);
    rsvp_frame();
  }
}
