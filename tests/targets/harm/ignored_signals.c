// One thread is busy while another sits in epoll_wait, and a child sends the process signals that it ignores.
// The main thread is the busy one unless there is an argument. It reports how often the wait failed, and the
// most that one overran.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "overrun.h"

static atomic_int done;
static int interruptions;
static int overrun_ms;

FRAME void* sleep_long(void* unused) {
  const int poller = epoll_create1(0);
  struct epoll_event event;
  while (!done) {
    const struct WaitStart start = start_of_wait();
    if (epoll_wait(poller, &event, 1, 500) < 0 && errno == EINTR) ++interruptions;
    const int overrun = overrun_of_wait(start, 500);
    if (overrun > overrun_ms) overrun_ms = overrun;
  }
  return unused;
}

#ifndef FRAME_BYTES
#define FRAME_BYTES 16
#endif

FRAME void* work(void* unused) {
  volatile char frame[FRAME_BYTES];
  frame[0] = 1;
  burn(1200 * frame[0]);
  done = 1;
  return unused;
}

int main(int argc, char** argv) {
  (void)argv;
  meet_test();
  // This comes first because it blocks signals for a moment, and a blocked signal is not dropped.
  pthread_t other;
  pthread_create(&other, NULL, argc > 1 ? work : sleep_long, NULL);
  const pid_t sender = fork();
  if (sender == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const pid_t parent = getppid(); kill(parent, SIGWINCH) == 0;) usleep(500);
    _exit(0);
  }

  (argc > 1 ? sleep_long : work)(NULL);
  pthread_join(other, NULL);
  kill(sender, SIGKILL);
  waitpid(sender, NULL, 0);
  printf("%d %d\n", interruptions, overrun_ms);
}
