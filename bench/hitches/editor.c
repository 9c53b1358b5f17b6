// A program that draws only after input. Its argument is how it waits for that: poll, read, naps or thread.
// "timer" waits as a toolkit does, and again for a redraw timer. "late" polls, and calls its frame function
// before the work. "blinks" polls, and draws its cursor anew four times a second until the typing begins.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/wait.h>

#include "truth.h"

enum { Keys = 64 };

static int keys[2];
static sem_t pressed;

// Another process types, with pauses between its words.
static void start_typist(double after_ms) {
  if (fork() != 0) return;
  sleep_ms(after_ms);
  for (int key = 0; key < Keys; ++key) {
    sleep_ms(key % 20 == 19 ? 350 : 30 + rand() % 75);
    if (write(keys[1], "x", 1) != 1) _exit(1);
  }
  _exit(0);
}

OWN_FRAME static void* read_keys(void* unused) {
  for (char key = 0; read(keys[0], &key, 1) == 1;) sem_post(&pressed);
  return unused;
}

// It is named as a toolkit's call is.
OWN_FRAME static void waitForEvent(int descriptor, int ms) {  // NOLINT(readability-identifier-naming)
  poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, ms);
}

OWN_FRAME static void next_event(const char* how, int timeout_ms) {
  char key = 0;
  if (strcmp(how, "thread") == 0) {
    sem_wait(&pressed);
    return;
  }
  if (strcmp(how, "timer") == 0) waitForEvent(keys[0], -1);
  if (strcmp(how, "poll") == 0 || strcmp(how, "late") == 0 || strcmp(how, "blinks") == 0)
    poll(&(struct pollfd){.fd = keys[0], .events = POLLIN}, 1, timeout_ms);
  if (timeout_ms >= 0) return;
  while (read(keys[0], &key, 1) != 1) sleep_ms(10);
}

OWN_FRAME static void present(void) {
  __asm__ volatile("");
}

OWN_FRAME static void draw(void) {
  work_for(4);
}

int main(int argc, char** argv) {
  if (argc != 2 || pipe(keys) != 0) return 2;
  open_truth();
  mark_origin();
  note_pace(1000.0 / 60);
  sem_init(&pressed, 0, 0);
  const int blinks = strcmp(argv[1], "blinks") == 0;
  start_typist(blinks ? 3100 : 0);
  pthread_t thread;
  if (strcmp(argv[1], "thread") == 0) pthread_create(&thread, NULL, read_keys, NULL);
  if (strcmp(argv[1], "naps") == 0) fcntl(keys[0], F_SETFL, O_NONBLOCK);
  const int is_timed = strcmp(argv[1], "timer") == 0;
  const int is_late = strcmp(argv[1], "late") == 0;
  for (int key = blinks ? -12 : 0; key < Keys; ++key) {
    double since = now_ms();
    next_event(argv[1], key < 0 ? 250 : -1);
    note_idle(since);
    if (is_late) present();
    since = now_ms();
    if (key % 16 == 6) autosave(80);
    if (key % 16 == 14) scan_devices(80);
    if (key % 8 == 6) note_stall(since, key % 16 == 6 ? "autosave" : "scan_devices");
    if (is_timed) waitForEvent(keys[1], 5);
    draw();
    if (!is_late) present();
  }
  wait(NULL);
  return 0;
}
