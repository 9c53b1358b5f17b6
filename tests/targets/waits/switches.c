// "storm [SECONDS [WORK]]": two threads hand a token back and forth, until the test speaks or for so long.
// "daemon": a storm until 2 s after the test speaks, and then a daemon works for 600 ms.
// "naps": sleeps 20 times, with work in between.
// "blinks": sleeps for 0.3 ms, again and again.
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "../target.h"

static sem_t turns[2];
static volatile int is_over;
static long work;
static long rounds;

static void* play(void* side) {
  for (const long own = (long)side; !is_over; sem_post(&turns[1 - own])) {
    sem_wait(&turns[own]);
    churn(work);
    ++rounds;
  }
  return NULL;
}

static void storm(double seconds) {
  pthread_t players[2];
  sem_init(&turns[0], 0, 1);
  sem_init(&turns[1], 0, 0);
  const double start = wall_ms();
  for (long side = 0; side < 2; ++side) pthread_create(&players[side], NULL, play, (void*)side);
  if (seconds > 0) usleep((useconds_t)(seconds * 1e6));
  if (seconds == 0) meet_test();
  is_over = 1;
  for (int side = 0; side < 2; ++side) sem_post(&turns[side]);
  for (int side = 0; side < 2; ++side) pthread_join(players[side], NULL);
  printf("%.0f switches a second, %.2f us of CPU each\n", (double)rounds * 1e3 / (wall_ms() - start),
         clock_ms(CLOCK_PROCESS_CPUTIME_ID) * 1e3 / (double)rounds);
}

FRAME static void nap(void) {
  usleep(12000);
}

FRAME static void blink(void) {
  usleep(300);
}

FRAME static void serve(void) {
  burn(600);
}

static int storm_then_daemon(void) {
  pthread_t player;
  sem_init(&turns[0], 0, 1);
  sem_init(&turns[1], 0, 0);
  for (long side = 0; side < 2; ++side) pthread_create(&player, NULL, play, (void*)side);
  meet_test();
  sleep(2);
  if (daemon(1, 0) != 0) return 1;
  serve();
  return 0;
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  if (strcmp(argv[1], "daemon") == 0) return storm_then_daemon();
  work = argc > 3 ? atol(argv[3]) : 0;
  meet_test();
  while (strcmp(argv[1], "blinks") == 0) blink();
  if (strcmp(argv[1], "storm") == 0) storm(argc > 2 ? atof(argv[2]) : 0);
  for (int i = 0; strcmp(argv[1], "naps") == 0 && i < 20; ++i) {
    burn(10);
    nap();
  }
  meet_test();
}
