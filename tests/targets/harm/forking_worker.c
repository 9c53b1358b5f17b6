// A busy worker has children that end, while the main thread waits in epoll_wait. SIGCHLD is at its default.
// It reports how often the wait failed.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "deep_frame.h"

static atomic_int done;

FRAME int fork_and_work(void) {
  while (cpu_ms() < 800) {
    // Since glibc 2.41, fork() blocks SIGCHLD for a moment, which alone can fail the wait.
    const pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) _exit(usleep(1000));
    while (waitpid(child, NULL, WNOHANG) == 0) churn(100000);
  }
  return 0;
}

FRAME void* work(void* unused) {
  below_a_deep_frame(fork_and_work);
  done = 1;
  return unused;
}

int main(void) {
  meet_test();
  pthread_t worker;
  if (pthread_create(&worker, NULL, work, NULL) != 0) return 1;
  const int poller = epoll_create1(0);
  int failures = 0;
  for (struct epoll_event event; !done;) failures += epoll_wait(poller, &event, 1, 100) < 0;
  printf("%d\n", failures);
}
