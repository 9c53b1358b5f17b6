// A new thread sends 3,000,000 bytes over TCP and takes 1,000,000 back. The peer is another process. Peeks
// and the traffic on a Unix socket are not the network's. With a number, it sends so many datagrams of 100
// bytes.
#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "../target.h"

static char block[10000];

static void take(int socket, long bytes) {
  for (long count = 0; bytes > 0; bytes -= count) {
    recv(socket, block, 1, MSG_PEEK);
    count = bytes % 20000 != 0 ? read(socket, block, sizeof block) : recv(socket, block, sizeof block, 0);
    if (count <= 0) exit(1);
  }
}

static void give(int socket, long bytes) {
  for (; bytes > 0; bytes -= (long)sizeof block) {
    const long count =
        bytes % 20000 != 0 ? write(socket, block, sizeof block) : send(socket, block, sizeof block, 0);
    if (count != sizeof block) exit(1);
  }
}

static int bound_socket(int type, struct sockaddr_in* address) {
  *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  const int bound = socket(AF_INET, type, 0);
  socklen_t size = sizeof *address;
  if (bind(bound, (struct sockaddr*)address, size) != 0 ||
      getsockname(bound, (struct sockaddr*)address, &size) != 0)
    exit(1);
  return bound;
}

static void* talk(void* address) {
  const int line = socket(AF_INET, SOCK_STREAM, 0);
  if (connect(line, (struct sockaddr*)address, sizeof(struct sockaddr_in)) != 0) exit(1);
  give(line, 3000000);
  take(line, 1000000);
  int local[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, local);
  give(local[0], 50000);
  take(local[1], 50000);
  return NULL;
}

int main(int argc, char** argv) {
  struct sockaddr_in address;
  const int bound = bound_socket(argc > 1 ? SOCK_DGRAM : SOCK_STREAM, &address);
  meet_test();
  if (argc > 1) {
    for (long i = atol(argv[1]); i > 0; --i)
      sendto(bound, block, 100, 0, (struct sockaddr*)&address, sizeof address);
    return 0;
  }
  listen(bound, 1);
  if (fork() == 0) {
    const int line = accept(bound, NULL, NULL);
    take(line, 3000000);
    give(line, 1000000);
    _exit(0);
  }
  pthread_t thread;
  pthread_create(&thread, NULL, talk, &address);
  pthread_join(thread, NULL);
  wait(NULL);
}
