// Each request frees 10,000 bytes in 5 blocks, replaces an entry of a cache, and leaks 200 bytes.
// Arguments: the number of requests, and the microseconds to sleep after each.

#include <string.h>

#include "../target.h"

enum { CacheEntries = 50 };
static void* cache[CacheEntries];
static struct Session {
  struct Session* next;
}* sessions;

FRAME void parse_request(void) {
  void* blocks[5];
  for (int i = 0; i < 5; ++i) blocks[i] = memset(malloc(2000), 1, 2000);
  __asm__ volatile("" : : "r"(blocks) : "memory");
  for (int i = 0; i < 5; ++i) free(blocks[i]);
}

FRAME void fill_cache(long request) {
  free(cache[request % CacheEntries]);
  cache[request % CacheEntries] = malloc(300);
}

FRAME void remember_session(void) {
  struct Session* session = malloc(200);
  session->next = sessions;
  sessions = session;
}

FRAME void handle_request(long request) {
  parse_request();
  fill_cache(request);
  remember_session();
}

int main(int count, char** arguments) {
  if (count < 3) return 2;
  meet_test();
  const long pause = atol(arguments[2]);
  for (long request = 0, requests = atol(arguments[1]); request < requests; ++request) {
    handle_request(request);
    if (pause > 0) usleep(pause);
  }
  puts("done");
  return 0;
}
