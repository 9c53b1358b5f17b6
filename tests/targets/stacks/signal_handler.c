// Works inside a handler, on the thread's own stack or, with an argument, on an alternate one.
#include <signal.h>

#include "../target.h"

FRAME void leaf(void) {
  burn(600);
}

FRAME void handler(int signal) {
  (void)signal;
  leaf();
}

FRAME void interrupted(void) {
  raise(SIGUSR1);
}

int main(int argc, char** argv) {
  (void)argv;
  const stack_t alternate = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
  sigaltstack(&alternate, NULL);
  const struct sigaction action = {.sa_handler = handler, .sa_flags = argc > 1 ? SA_ONSTACK : 0};
  sigaction(SIGUSR1, &action, NULL);
  interrupted();
}
