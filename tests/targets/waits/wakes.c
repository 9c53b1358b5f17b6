// The main thread is woken in one way after another, each time only once it is asleep.
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/wait.h>

#include "../target.h"

static pid_t sleeper;
static sem_t posted;
static int loopback;
static int ends[2];

static void await_sleeper(void) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/stat", sleeper);
  for (int seen = 0; seen < 3; usleep(2000)) {
    char text[128] = "";
    const int file = open(path, O_RDONLY);
    seen = read(file, text, sizeof text - 1) > 0 && strstr(text, ") S ") != NULL ? seen + 1 : 0;
    close(file);
  }
}

static void* post(void* name) {
  prctl(PR_SET_NAME, name);
  await_sleeper();
  sem_post(&posted);
  return NULL;
}
static void* end(void* name) {
  prctl(PR_SET_NAME, name);
  await_sleeper();
  return NULL;
}
static void* send_packet(void* name) {
  prctl(PR_SET_NAME, name);
  await_sleeper();
  send(loopback, "", 1, 0);
  return NULL;
}

static pthread_t start(void* (*work)(void*), const char* name) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, (void*)name);
  return thread;
}

FRAME static void for_thread(void) {
  sem_wait(&posted);
}
FRAME static void for_exit(pthread_t thread) {
  pthread_join(thread, NULL);
}
FRAME static void for_timer(void) {
  for (int nap = 0; nap < 15; ++nap) usleep(20000);
}
FRAME static void for_packet(void) {
  char byte;
  recv(loopback, &byte, 1, 0);
}
FRAME static int for_process(void) {
  char byte;
  return read(ends[0], &byte, 1) == 1;
}

// A socket that talks to itself.
static int open_loopback(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  loopback = socket(AF_INET, SOCK_DGRAM, 0);
  return bind(loopback, &address, size) == 0 && getsockname(loopback, &address, &size) == 0 &&
         connect(loopback, &address, size) == 0;
}

int main(void) {
  sleeper = getpid();
  sem_init(&posted, 0, 0);
  if (pipe(ends) != 0 || !open_loopback()) return 1;
  meet_test();

  start(post, "poster");
  for_thread();
  for_exit(start(end, "ender"));
  for_timer();
  start(send_packet, "sender");
  for_packet();
  const pid_t child = fork();
  if (child == 0) {
    await_sleeper();
    _exit(write(ends[1], "", 1) != 1);
  }
  if (!for_process()) return 1;
  waitpid(child, NULL, 0);
  printf("%d\n", child);
  meet_test();
}
