// Answers each line with a line.
//
//   line_server loop|threads tcp|tcp6|PATH [PORT_OF_UPSTREAM]
//
// It prints its port, or its path. "slow" takes 80 ms, "stream" is answered for over half a second, "split"
// has its work between two writes, and "call LINE" passes LINE to the upstream. "download" fills the socket
// and prints a line, and the loop ends its reply in a later turn.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "../target.h"

static int upstream = -1;
static int downloading = -1;

static void say(int connection, const char* text) {
  if (send(connection, text, strlen(text), MSG_NOSIGNAL) < 0) perror("send");
}

// False at the end. It leaves the next line unread.
static int read_line(int connection, char* line, size_t room) {
  const ssize_t seen = recv(connection, line, room - 1, MSG_PEEK);
  const char* end = seen > 0 ? memchr(line, '\n', seen) : NULL;
  const ssize_t length = read(connection, line, end != NULL ? (size_t)(end - line) + 1 : room - 1);
  line[length > 0 ? length : 0] = 0;
  return length > 0;
}

FRAME void rebuild_index(void) {
  burn(80);
}

FRAME void render_body(void) {
  burn(30);
}

FRAME void ask_upstream(char* line, size_t room) {
  say(upstream, line);
  read_line(upstream, line, room);
}

static void begin_download(int connection) {
  static const char zeros[1 << 16];
  while (send(connection, zeros, sizeof zeros, MSG_DONTWAIT) == sizeof zeros) continue;
  downloading = connection;
  puts("full");
  fflush(stdout);
}

FRAME int serve_line(int connection) {
  char line[256];
  if (!read_line(connection, line, sizeof line)) return 0;
  if (strcmp(line, "download\n") == 0) {
    begin_download(connection);
    return 1;
  }
  if (strcmp(line, "slow\n") == 0) rebuild_index();
  if (strncmp(line, "call ", 5) == 0) ask_upstream(line + 5, sizeof line - 5);
  if (strcmp(line, "split\n") == 0) {
    say(connection, "head ");
    render_body();
  }
  for (int i = 0; strcmp(line, "stream\n") == 0 && i < 8; ++i) {
    say(connection, "tick ");
    usleep(80000);
  }
  say(connection, "ok\n");
  return 1;
}

static void* serve_connection(void* descriptor) {
  const int connection = (int)(intptr_t)descriptor;
  while (serve_line(connection)) continue;
  close(connection);
  return NULL;
}

static int take_connection(int listener) {
  const int connection = accept(listener, NULL, NULL);
  setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return connection;
}

FRAME void run_loop(int listener) {
  const int events = epoll_create1(0);
  epoll_ctl(events, EPOLL_CTL_ADD, listener, &(struct epoll_event){EPOLLIN, {.fd = listener}});
  for (;;) {
    struct epoll_event ready[64];
    const int count = epoll_wait(events, ready, 64, 20);
    if (downloading >= 0 && send(downloading, "\n", 1, MSG_DONTWAIT) == 1) downloading = -1;
    for (int i = 0; i < count; ++i) {
      if (ready[i].data.fd == listener) {
        const int connection = take_connection(listener);
        epoll_ctl(events, EPOLL_CTL_ADD, connection, &(struct epoll_event){EPOLLIN, {.fd = connection}});
      } else if (!serve_line(ready[i].data.fd)) {
        close(ready[i].data.fd);
      }
    }
  }
}

static int listen_at(const char* where) {
  union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
  } address = {.local.sun_family = AF_UNIX};
  if (strcmp(where, "tcp") == 0) {
    address.v4 = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  } else if (strcmp(where, "tcp6") == 0) {
    address.v6 = (struct sockaddr_in6){AF_INET6, .sin6_addr = in6addr_loopback};
  } else {
    snprintf(address.local.sun_path, sizeof address.local.sun_path, "%s", where);
  }
  const int listener = socket(address.any.sa_family, SOCK_STREAM, 0);
  socklen_t size = sizeof address.local;
  if (bind(listener, &address.any, size) != 0 || listen(listener, 128) != 0) exit(2);
  getsockname(listener, &address.any, &size);
  if (address.any.sa_family == AF_UNIX) {
    puts(where);
  } else {
    printf("%d\n", ntohs(address.v4.sin_port));
  }
  fflush(stdout);
  return listener;
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (argc > 3) {
    const struct sockaddr_in address = {AF_INET, htons(atoi(argv[3])), {htonl(INADDR_LOOPBACK)}, {0}};
    upstream = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(upstream, (const struct sockaddr*)&address, sizeof address) != 0) return 2;
  }
  const int listener = listen_at(argv[2]);
  if (strcmp(argv[1], "loop") == 0) run_loop(listener);
  for (;;) {
    pthread_t thread;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a thread's argument is a pointer
    pthread_create(&thread, NULL, serve_connection, (void*)(intptr_t)take_connection(listener));
    pthread_detach(thread);
  }
}
