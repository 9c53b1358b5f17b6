// Sends GET to Redis on loopback at a steady rate, over 50 connections, and reads each reply.
//
//   paced_client PORT REQUESTS_A_SECOND REQUESTS
//
// It sends ten at a time, as clients that are woken by one tick of the clock do.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { Connections = 50, AtOnce = 10 };

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const struct sockaddr_in address = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}, {0}};
  int sockets[Connections];
  for (int i = 0; i < Connections; ++i) {
    sockets[i] = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(sockets[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(sockets[i], (const struct sockaddr*)&address, sizeof address) != 0) return 1;
  }
  static const char request[] = "GET key:1\r\n";
  const double began = seconds_now();
  for (int sent = 0; sent < atoi(argv[3]); ++sent) {
    while (sent % AtOnce == 0 && seconds_now() < began + sent / atof(argv[2])) continue;
    char reply[64];
    if (sent >= Connections && read(sockets[sent % Connections], reply, sizeof reply) <= 0) return 1;
    if (write(sockets[sent % Connections], request, sizeof request - 1) < 0) return 1;
  }
  return 0;
}
