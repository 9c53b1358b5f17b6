// A marked request waits for a child process, which works for 60 ms. The argument says what it waits on:
// pipe, unix, tcp, futex or exit.
#include <netinet/in.h>
#include <rsvp/rsvp.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "../target.h"

FRAME void slow_part(void) {
  burn(60);
}

static int connect_on_loopback(int ends[2]) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  ends[0] = socket(AF_INET, SOCK_STREAM, 0);
  if (listener < 0 || ends[0] < 0 || bind(listener, (struct sockaddr*)&address, size) != 0 ||
      listen(listener, 1) != 0 || getsockname(listener, (struct sockaddr*)&address, &size) != 0 ||
      connect(ends[0], (struct sockaddr*)&address, size) != 0)
    return -1;
  ends[1] = accept(listener, NULL, NULL);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const int uses_futex = strcmp(argv[1], "futex") == 0;
  const int uses_exit = strcmp(argv[1], "exit") == 0;
  int ends[2];
  if ((strcmp(argv[1], "tcp") == 0    ? connect_on_loopback(ends)
       : strcmp(argv[1], "unix") == 0 ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends)
                                      : pipe(ends)) != 0)
    return 1;
  sem_t* done = mmap(NULL, sizeof *done, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  sem_init(done, 1, 0);
  meet_test();

  rsvp_transaction_begin("request", 1);
  char byte = 0;
  if (fork() == 0) {
    prctl(PR_SET_NAME, "helper");
    slow_part();
    if (uses_futex) sem_post(done);
    if (!uses_futex && !uses_exit && write(ends[1], &byte, 1) != 1) _exit(1);
    if (!uses_exit) usleep(50000);
    _exit(0);
  }
  if (uses_futex) sem_wait(done);
  if (uses_exit) wait(NULL);
  if (!uses_futex && !uses_exit && read(ends[0], &byte, 1) != 1) return 1;
  rsvp_transaction_end(1);
  wait(NULL);
}
