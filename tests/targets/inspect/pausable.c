// Has threads that work, create others, and sit in the calls that any stop breaks off. With an argument, one
// is also halfway through a large write. It answers each byte on standard input with "interruptions signals
// out_of_order", and when that closes with the bytes that the write returned.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "../target.h"

static atomic_int interruptions, received, out_of_order;
static char large[1000000];
static int pipe_ends[2];

static void note(long result) {
  if (result < 0 && errno == EINTR) ++interruptions;
}

static void count(int signal, siginfo_t* info, void* context) {
  (void)signal;
  (void)context;
  if (info->si_value.sival_int != received++) ++out_of_order;
}

static void* work(void* signals) {
  for (pthread_sigmask(SIG_UNBLOCK, signals, NULL);; usleep(1000)) burn(1);
  return NULL;
}

static void* live_briefly(void* unused) {
  churn(10000);
  return unused;
}

static void* create_threads(void* unused) {
  for (pthread_t thread;; usleep(500)) {
    if (pthread_create(&thread, NULL, live_briefly, NULL) == 0) pthread_join(thread, NULL);
  }
  return unused;
}

static void* sit(void* kind) {
  const int poller = epoll_create1(0);
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1000}, sizeof(struct timeval));
  sigset_t none;
  sigemptyset(&none);
  for (struct epoll_event event;;) {
    if ((long)kind == 0) note(epoll_wait(poller, &event, 1, -1));
    if ((long)kind == 1) note(sigtimedwait(&none, NULL, &(struct timespec){.tv_sec = 1000}));
    if ((long)kind == 2) note(recv(ends[0], &event, 1, 0));
  }
  return NULL;
}

static void* write_much(void* written) {
  *(long*)written = write(pipe_ends[1], large, sizeof large);
  close(pipe_ends[1]);
  return NULL;
}

int main(int argc, char** argv) {
  (void)argv;
  sigset_t counted;
  sigemptyset(&counted);
  sigaddset(&counted, SIGRTMIN);
  pthread_sigmask(SIG_BLOCK, &counted, NULL);
  sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = count, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
  signal(SIGUSR1, SIG_IGN);

  pthread_t thread;
  pthread_create(&thread, NULL, work, &counted);
  pthread_create(&thread, NULL, create_threads, NULL);
  for (long kind = 0; kind < 3; ++kind) pthread_create(&thread, NULL, sit, (void*)kind);
  long written = 0;
  if (argc > 1 && pipe(pipe_ends) == 0) {
    pthread_create(&thread, NULL, write_much, &written);
    for (int waiting = 0; waiting == 0; usleep(1000)) ioctl(pipe_ends[0], FIONREAD, &waiting);
  }

  meet_test();
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) == 1; fflush(stdout))
    printf("%d %d %d\n", interruptions, received, out_of_order);
  if (argc == 1) return 0;
  for (char block[4096]; read(pipe_ends[0], block, sizeof block) > 0;) {
  }
  pthread_join(thread, NULL);
  printf("%ld\n", written);
}
