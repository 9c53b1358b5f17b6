// The least that any ptrace sampler must do: interrupt, copy and continue, about 1,000 times a second.
// It prints its own share of one core.
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { Samples = 5000 };

int main(int argc, char** argv) {
  const pid_t pid = argc > 1 ? atoi(argv[1]) : 0;
  if (ptrace(PTRACE_SEIZE, pid, NULL, NULL) != 0) return 1;
  for (int sample = 0; sample < Samples; ++sample) {
    usleep(900);
    ptrace(PTRACE_INTERRUPT, pid, NULL, NULL);
    waitpid(pid, NULL, __WALL);
    struct user_regs_struct registers;
    ptrace(PTRACE_GETREGS, pid, NULL, &registers);
    static char stack[8192];
    const struct iovec local = {stack, sizeof stack};
    const struct iovec remote = {(void*)registers.rsp, sizeof stack};
    process_vm_readv(pid, &local, 1, &remote, 1, 0);
    ptrace(PTRACE_CONT, pid, NULL, NULL);
  }
  printf("%f\n", (double)clock() / CLOCKS_PER_SEC / Samples * 1000);
}
