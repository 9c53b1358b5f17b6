// Exits with 0 if no child was ever traced or stopped.
#include <string.h>
#include <sys/wait.h>

#include "../target.h"

FRAME int in_child(void) {
  char status[4096] = {0};
  burn(10);
  FILE* file = fopen("/proc/self/status", "r");
  return fread(status, 1, sizeof status - 1, file) > 0 && strstr(status, "TracerPid:\t0\n") != NULL ? 0 : 1;
}

FRAME void in_parent(void) {
  burn(10);
}

int main(void) {
  for (int i = 0; i < 30; ++i) {
    const pid_t child = fork();
    if (child == 0) _exit(in_child());
    in_parent();
    int status = 0;
    if (waitpid(child, &status, WUNTRACED) != child || status != 0) return 1;
  }
}
