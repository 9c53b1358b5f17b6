// Does its work in other processes. The argument says how:
//
//   brief     50 children, one after another, each of which execs and works for 10 ms
//   daemon    a daemon works for 300 ms, after its parent has exited
//   workers   two workers, forked before the test attaches, each handle 20 requests of 10 ms
//   crash     a child dies of a bad write, and the parent goes on
#include <string.h>
#include <sys/wait.h>

#include "../target.h"

FRAME void brief_work(void) {
  burn(10);
}

FRAME void serve(void) {
  burn(300);
}

FRAME void handle(void) {
  burn(10);
}

FRAME void write_badly(int* volatile nowhere) {
  *nowhere = 1;  // NOLINT(clang-analyzer-core.NullDereference): it is meant to crash
}

static void wait_for_children(void) {
  while (wait(NULL) > 0) continue;
}

static void run_workers(void) {
  int gate[2];
  if (pipe(gate) != 0) exit(1);
  for (int worker = 0; worker < 2; ++worker) {
    if (fork() != 0) continue;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    close(gate[1]);
    char byte = 0;
    if (read(gate[0], &byte, 1) < 0) exit(1);
    for (int request = 0; request < 20; ++request) handle();
    exit(0);
  }
  meet_test();
  close(gate[1]);
}

int main(int argc, char** argv) {
  const char* way = argc > 1 ? argv[1] : "";
  if (strcmp(way, "child") == 0) brief_work();
  if (strcmp(way, "workers") == 0) run_workers();
  if (strcmp(way, "daemon") == 0 && daemon(1, 1) == 0) serve();
  if (strcmp(way, "crash") == 0 && fork() == 0) write_badly(NULL);
  for (int child = 0; strcmp(way, "brief") == 0 && child < 50; ++child) {
    if (fork() == 0) execl(argv[0], argv[0], "child", "a-secret", NULL);
    wait_for_children();
  }
  wait_for_children();
  if (strcmp(way, "crash") == 0) serve();
}
