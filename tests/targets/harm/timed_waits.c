// Slips in and out of the calls that any stop breaks off, while another thread sits in one. With an argument
// it is also sent signals that it ignores. It reports what it noticed.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "../target.h"

static atomic_int interruptions;
static atomic_int done;
static double overrun_ms;
static pthread_t sleeper;
static pthread_t slipper;

static void note(long result) {
  if (result < 0 && errno == EINTR) ++interruptions;
}

// A wait that is repeated from its start overruns by hundreds of milliseconds.
FRAME void* sleep_long(void* unused) {
  const int poller = epoll_create1(0);
  struct epoll_event event;
  while (!done) {
    const double start = wall_ms();
    note(epoll_wait(poller, &event, 1, 700));
    if (wall_ms() - start - 700 > overrun_ms) overrun_ms = wall_ms() - start - 700;
  }
  return unused;
}

FRAME void* slip_in_and_out(void* unused) {
  const int poller = epoll_create1(0);
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = 1000}, sizeof(struct timeval));
  sigset_t never;
  sigemptyset(&never);
  sigaddset(&never, SIGUSR2);
  for (int round = 0; round < 4000; ++round) {
    struct epoll_event event;
    churn(40000);
    note(sigtimedwait(&never, NULL, &(struct timespec){.tv_nsec = 20000}));
    churn(40000);
    if (round % 8 == 0) note(epoll_wait(poller, &event, 1, 1));
    if (round % 64 == 1) note(recv(ends[0], &event, 1, 0));
  }
  done = 1;
  return unused;
}

int main(int argc, char** argv) {
  (void)argv;
  signal(SIGUSR1, SIG_IGN);
  meet_test();
  pthread_create(&sleeper, NULL, sleep_long, NULL);
  pthread_create(&slipper, NULL, slip_in_and_out, NULL);
  for (; argc > 1 && !done; usleep(300)) {
    pthread_kill(sleeper, SIGCHLD);
    pthread_kill(slipper, SIGUSR1);
  }
  pthread_join(slipper, NULL);
  pthread_join(sleeper, NULL);
  printf("%d %.0f\n", interruptions, overrun_ms);
}
