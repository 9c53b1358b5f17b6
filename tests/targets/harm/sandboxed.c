// Works and naps under a seccomp filter that kills it for restart_syscall, which a stop during a nap would
// force on it. It reports how many naps failed.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "deep_frame.h"

FRAME int work_and_nap(void) {
  int failures = 0;
  while (cpu_ms() < 400) {
    churn(50000);
    failures += usleep(50) != 0;
  }
  return failures;
}

int main(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_restart_syscall, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog filter = {sizeof rules / sizeof rules[0], rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    return ExitUnavailable;
  meet_test();
  printf("%d\n", below_a_deep_frame(work_and_nap));
}
