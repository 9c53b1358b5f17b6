// Slips in and out of the calls that any stop breaks off, while other threads sit in them. With an argument
// it is also sent signals that it ignores. It reports what it noticed.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "overrun.h"

static atomic_int interruptions;
static atomic_int done;
static atomic_int overrun_ms;
static pthread_t sleepers[3];
static pthread_t slipper;

static void note(long result) {
  if (result < 0 && errno == EINTR) ++interruptions;
}

static int quiet_socket(long timeout_ms) {
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = timeout_ms * 1000},
             sizeof(struct timeval));
  return ends[0];
}

// A wait that is repeated from its start overruns by hundreds of milliseconds.
FRAME void* sleep_long(void* kind) {
  const int poller = epoll_create1(0);
  const int quiet = quiet_socket(700);
  sigset_t none;
  sigemptyset(&none);
  struct epoll_event event;
  while (!done) {
    const struct WaitStart start = start_of_wait();
    if ((long)kind == 0) note(epoll_wait(poller, &event, 1, 700));
    if ((long)kind == 1) note(sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 700000000}));
    if ((long)kind == 2) note(recv(quiet, &event, 1, 0));
    const int overrun = overrun_of_wait(start, 700);
    if (overrun > overrun_ms) overrun_ms = overrun;
  }
  return NULL;
}

FRAME void* slip_in_and_out(void* unused) {
  const int poller = epoll_create1(0);
  const int quiet = quiet_socket(1);
  sigset_t never;
  sigemptyset(&never);
  sigaddset(&never, SIGUSR2);
  for (int round = 0; round < 4000; ++round) {
    struct epoll_event event;
    churn(40000);
    note(sigtimedwait(&never, NULL, &(struct timespec){.tv_nsec = 20000}));
    churn(40000);
    if (round % 8 == 0) note(epoll_wait(poller, &event, 1, 1));
    if (round % 64 == 1) note(recv(quiet, &event, 1, 0));
  }
  done = 1;
  return unused;
}

int main(int argc, char** argv) {
  (void)argv;
  signal(SIGUSR1, SIG_IGN);
  meet_test();
  for (long i = 0; i < 3; ++i) pthread_create(&sleepers[i], NULL, sleep_long, (void*)i);
  pthread_create(&slipper, NULL, slip_in_and_out, NULL);
  for (; argc > 1 && !done; usleep(300)) {
    for (int i = 0; i < 3; ++i) pthread_kill(sleepers[i], SIGCHLD);
    pthread_kill(slipper, SIGUSR1);
  }
  pthread_join(slipper, NULL);
  for (int i = 0; i < 3; ++i) pthread_join(sleepers[i], NULL);
  printf("%d %d\n", interruptions, overrun_ms);
}
