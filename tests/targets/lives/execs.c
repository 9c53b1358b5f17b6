// Becomes the program in its arguments. A second thread makes the call, while the main one is busy.
#include <pthread.h>

#include "../target.h"

FRAME void* before_exec(void* command) {
  burn(300);
  execv(*(char**)command, (char**)command);
  _exit(1);
}

int main(int argc, char** argv) {
  (void)argc;
  pthread_t thread;
  pthread_create(&thread, NULL, before_exec, (void*)(argv + 1));
  for (;;) churn(1000);
}
