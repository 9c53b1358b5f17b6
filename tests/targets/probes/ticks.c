// Calls tick() a known number of times, in the way that its argument names.
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "../target.h"

#ifdef WITH_MARKERS
#include <rsvp/rsvp.h>
#include <sched.h>
#endif

FRAME void tick(void) {
#ifdef WITH_MARKERS
  rsvp_frame();
#endif
  churn(1);
}

FRAME void tock(void) {
  churn(2);
}

INLINED void only_inlined(void) {
  churn(3);
}

static void* tick_50_times(void* unused) {
  for (int i = 0; i < 50; ++i) {
    tick();
    usleep(1000);
  }
  return unused;
}

static void* rest(void* unused) {
  pause();
  return unused;
}

static pthread_t start_thread(void* (*work)(void*)) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 65536);
  pthread_t thread;
  if (pthread_create(&thread, &small, work, NULL) != 0) exit(1);
  return thread;
}

// The child's calls are not the target's.
static void use_thread_and_child(void) {
  const pthread_t thread = start_thread(tick_50_times);
  const pid_t child = fork();
  if (child == 0) _exit(tick_50_times(NULL) != NULL);
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) != child || status != 0) exit(2);
  pthread_join(thread, NULL);
}

// More calls than one CPU's buffer holds, but not so fast that rsvp gives the function up.
static void flood(void) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(sched_getcpu(), &cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);
  for (int i = 0; i < 20000; ++i) {
    tick();
    for (const double next = wall_ms() + 0.11; wall_ms() < next;) churn(100);
  }
}

// Each line of input is answered with 50 calls of tick() and 20 of tock(). A "!" in it adds a flood of ticks.
static void serve(void) {
  meet_test();
  char line[8] = "";
  do {
    if (line[0] == '!') flood();
    use_thread_and_child();
    for (int i = 0; i < 20; ++i) tock();
    puts("done");
    fflush(stdout);
  } while (fgets(line, sizeof line, stdin) != NULL);
}

int main(int argc, char** argv) {
  const char* way = argc > 1 ? argv[1] : "";
  if (strcmp(way, "crowd") == 0) {
    for (int i = 0; i < 2000; ++i) start_thread(rest);
  }
  if (strcmp(way, "exec") == 0) {
    meet_test();
    execl(argv[0], argv[0], "serve", NULL);
  } else if (strcmp(way, "serve") == 0 || strcmp(way, "crowd") == 0) {
    serve();
  } else if (strcmp(way, "hot") == 0) {
    // It would take minutes with a probe on.
    for (long i = 0; i < 100000000; ++i) tick();
  } else {
    tick_50_times(NULL);
    use_thread_and_child();
    only_inlined();
    printf("effective user %d\n", (int)geteuid());
  }
  return 0;
}
