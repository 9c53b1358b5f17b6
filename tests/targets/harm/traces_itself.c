// Has helper processes attach to its busy thread, as LeakSanitizer and crash reporters do. That fails while
// anyone else is attached. It reports how often it did.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "deep_frame.h"

static atomic_int worker_tid;
static atomic_int done;

FRAME int stay_busy(void) {
  worker_tid = gettid();
  burn(800);
  done = 1;
  for (;;) pause();
}

FRAME void* work(void* unused) {
  below_a_deep_frame(stay_busy);
  return unused;
}

// The helper lets go by ending.
FRAME int is_refused(pid_t tid) {
  const pid_t helper = fork();
  if (helper == 0) _exit(ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0);
  int status = 0;
  return waitpid(helper, &status, 0) != helper || status != 0;
}

int main(void) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (is_refused(getpid())) return ExitUnavailable;
  meet_test();
  pthread_t worker;
  if (pthread_create(&worker, NULL, work, NULL) != 0) return 1;
  int refusals = 0;
  while (!done) refusals += worker_tid != 0 && is_refused(worker_tid);
  printf("%d\n", refusals);
}
