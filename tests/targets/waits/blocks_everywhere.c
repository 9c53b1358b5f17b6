// Each thread blocks for good in a way of its own: before the test attaches if there is an argument.
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "../target.h"

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];
static int sockets[2];
static volatile long result;

FRAME static void on_mutex(void) {
  pthread_mutex_lock(&held);
}
FRAME static void on_bare_futex(void) {
  static int word;
  for (;;) syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL);
}
FRAME static void on_pipe(void) {
  char bytes[300];
  result = read(ends[0], bytes, sizeof bytes);
}
FRAME static void on_bare_read(void) {
  char byte;
  result = syscall(SYS_read, ends[0], &byte, 1);
}
FRAME static void on_socket(void) {
  char bytes[10000];
  result = recv(sockets[0], bytes, sizeof bytes, 0);
}
FRAME static void on_eventfd(void) {
  eventfd_t count;
  eventfd_read(eventfd(0, 0), &count);
}
FRAME static void on_sleep(void) {
  sleep(1000);
}
FRAME static void on_empty_poll(void) {
  poll(NULL, 0, 1000000);
}
FRAME static void on_poll(void) {
  struct pollfd wanted = {.fd = ends[0], .events = POLLIN};
  poll(&wanted, 1, -1);
}
FRAME static void on_epoll(void) {
  struct epoll_event event;
  for (const int set = epoll_create1(0);;) epoll_wait(set, &event, 1, -1);
}

FRAME static void descend(int levels) {
  volatile unsigned char frame[2000];
  frame[0] = 0;
  if (levels > 0) descend(levels - 1);
  if (levels == 0) sleep(1000);
  result = frame[0];
}
FRAME static void on_deep_stack(void) {
  descend(400);
}

static const struct Way {
  const char* name;
  void (*block)(void);
} ways[] = {{"mutex", on_mutex},         {"bare_futex", on_bare_futex}, {"pipe", on_pipe},
            {"bare_read", on_bare_read}, {"socket", on_socket},         {"eventfd", on_eventfd},
            {"sleep", on_sleep},         {"empty_poll", on_empty_poll}, {"poll", on_poll},
            {"epoll", on_epoll},         {"deep_stack", on_deep_stack}};

FRAME static void* run_way(void* argument) {
  const struct Way* way = argument;
  prctl(PR_SET_NAME, way->name);
  way->block();
  return NULL;
}

int main(int argc, char** argv) {
  (void)argv;
  if (pipe(ends) != 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0) return 1;
  pthread_mutex_lock(&held);
  if (argc == 1) meet_test();
  for (size_t i = 0; i < sizeof ways / sizeof *ways; ++i) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_way, (void*)&ways[i]);
  }
  meet_test();
}
