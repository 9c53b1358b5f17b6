// Runs one transaction whose critical path is known, and prints that path: for each thread on it, the name
// and the times between which the path came to it. The argument picks the scenario.
#include <pthread.h>
#include <rsvp/rsvp.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>

#include "../target.h"

static struct {
  const char* thread;
  double earliest;
  double latest;
} legs[8];
static int leg_count;
static sem_t started, to_first, to_second, to_main;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int is_over, is_posted;

static void path_goes_to(const char* thread) {
  legs[leg_count].thread = thread;
  legs[leg_count].earliest = legs[leg_count].latest = wall_ms();
  ++leg_count;
}

static void path_has_arrived(void) {
  legs[leg_count - 1].latest = wall_ms();
}

static void begin(void) {
  path_goes_to("chains");
  rsvp_transaction_begin("request", 1);
}

static void end(void) {
  rsvp_transaction_end(1);
  path_goes_to("end");
}

static pthread_t start(void* (*body)(void*)) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, body, NULL) != 0) exit(1);
  return thread;
}

static void introduce(const char* name) {
  prctl(PR_SET_NAME, name);
  sem_post(&started);
}

// Threads keep their names for rsvp to read, and stay out of the way, until the end.
static void stay(void) {
  while (!is_over) usleep(300000);
}

static void start_named(void* (*body)(void*)) {
  start(body);
  sem_wait(&started);
}

FRAME static void prepare(void) {
  burn(10);
}
FRAME static void finish(void) {
  burn(10);
}
FRAME static void rebuild_index(void) {
  burn(80);
}
FRAME static void parse(void) {
  burn(30);
}
FRAME static void decode_png(void) {
  burn(50);
}
FRAME static void other_job(void) {
  while (!is_posted) churn(10000);
  burn(40);
}

FRAME static void* hold(void* unused) {
  pthread_mutex_lock(&mutex);
  introduce("holder");
  while (!is_posted) churn(10000);
  rebuild_index();
  path_goes_to("chains");
  pthread_mutex_unlock(&mutex);
  stay();
  return unused;
}

FRAME static void mutex_scenario(void) {
  start_named(hold);
  begin();
  prepare();
  path_goes_to("holder");
  is_posted = 1;
  pthread_mutex_lock(&mutex);
  path_has_arrived();
  finish();
  end();
}

FRAME static void* stand_by(void* unused) {
  introduce("bystander");
  while (!is_over) churn(10000);
  return unused;
}

FRAME static void* run_parser(void* unused) {
  introduce("parser");
  sem_wait(&to_first);
  path_has_arrived();
  parse();
  path_goes_to("loader");
  sem_post(&to_second);
  stay();
  return unused;
}

FRAME static void* run_loader(void* unused) {
  introduce("loader");
  sem_wait(&to_second);
  path_has_arrived();
  decode_png();
  path_goes_to("chains");
  sem_post(&to_main);
  stay();
  return unused;
}

FRAME static void chain_scenario(void) {
  start_named(run_parser);
  start_named(run_loader);
  start_named(stand_by);
  usleep(20000);
  begin();
  prepare();
  path_goes_to("parser");
  sem_post(&to_first);
  sem_wait(&to_main);
  path_has_arrived();
  finish();
  end();
}

FRAME static void* run_fast(void* unused) {
  prctl(PR_SET_NAME, "fast");
  burn(10);
  sem_post(&to_second);
  return unused;
}

FRAME static void* run_slow(void* unused) {
  path_has_arrived();
  prctl(PR_SET_NAME, "slow");
  rebuild_index();
  // It stays the slowest, however the threads are scheduled.
  while (sem_trywait(&to_second) != 0) churn(10000);
  burn(20);
  path_goes_to("chains");
  return unused;
}

FRAME static void fan_out_scenario(void) {
  begin();
  prepare();
  const pthread_t fast = start(run_fast);
  path_goes_to("slow");
  const pthread_t slow = start(run_slow);
  pthread_join(fast, NULL);
  pthread_join(slow, NULL);
  path_has_arrived();
  finish();
  end();
}

FRAME static void* run_queue(void* unused) {
  introduce("worker");
  other_job();
  rsvp_take_up(7);
  decode_png();
  end();
  sem_post(&to_main);
  stay();
  return unused;
}

FRAME static void queue_scenario(void) {
  start_named(run_queue);
  begin();
  prepare();
  path_goes_to("worker");
  rsvp_hand_off(7);
  is_posted = 1;
  sem_wait(&to_main);
}

FRAME static void ask_server(int requests, int answers) {
  char byte = 0;
  if (write(requests, &byte, 1) != 1 || read(answers, &byte, 1) != 1) exit(1);
}

FRAME static void pipe_scenario(void) {
  int requests[2];
  int answers[2];
  char byte = 0;
  if (pipe(requests) != 0 || pipe(answers) != 0) exit(1);
  if (fork() == 0) {
    prctl(PR_SET_NAME, "server");
    close(requests[1]);
    while (read(requests[0], &byte, 1) == 1) {
      burn(60);
      if (write(answers[1], &byte, 1) != 1) break;
    }
    _exit(0);
  }
  begin();
  ask_server(requests[1], answers[0]);
  end();
}

FRAME static void back_off(void) {
  usleep(60000);
}

FRAME static void sleep_scenario(void) {
  begin();
  prepare();
  back_off();
  finish();
  end();
}

FRAME static void read_header(volatile int* header) {
  *header = 1;
}

FRAME static void* run_crasher(void* null) {
  introduce("loader");
  sem_wait(&to_first);
  decode_png();
  read_header(null);
  return NULL;
}

FRAME static void crash_scenario(void) {
  start_named(run_crasher);
  usleep(20000);
  begin();
  prepare();
  sem_post(&to_first);
  sem_wait(&to_main);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {{"mutex", mutex_scenario}, {"chain", chain_scenario}, {"fan_out", fan_out_scenario},
                   {"queue", queue_scenario}, {"pipe", pipe_scenario},   {"sleep", sleep_scenario},
                   {"crash", crash_scenario}};
  sem_t* semaphores[] = {&started, &to_first, &to_second, &to_main};
  for (size_t i = 0; i < 4; ++i) sem_init(semaphores[i], 0, 0);
  meet_test();
  for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; ++i) {
    if (strcmp(argv[1], scenarios[i].name) == 0) scenarios[i].run();
  }
  is_over = 1;
  for (int i = 0; i < leg_count; ++i)
    printf("%s %f %f\n", legs[i].thread, legs[i].earliest - legs[0].earliest,
           legs[i].latest - legs[0].earliest);
  return 0;
}
