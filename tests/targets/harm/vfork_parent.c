// One thread keeps running into vfork, where nothing can stop it, while another works.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../target.h"

static atomic_int done;

FRAME void* stuck_in_vfork(void* unused) {
  static const struct timespec pause = {.tv_nsec = 30000000};
  while (!done) {
    churn(200000);
    const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions): its hazard is the point
    if (child == 0) {
      syscall(SYS_nanosleep, &pause, NULL);
      _exit(0);
    }
    waitpid(child, NULL, 0);
  }
  return unused;
}

FRAME void bystander(void) {
  burn(1000);
}

int main(void) {
  pthread_t threads[8];
  for (int i = 0; i < 8; ++i) pthread_create(&threads[i], NULL, stuck_in_vfork, NULL);
  bystander();
  done = 1;
  for (int i = 0; i < 8; ++i) pthread_join(threads[i], NULL);
}
