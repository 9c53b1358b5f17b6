// Works steadily, but for one burst in which it fills 48 MB.
#include <sys/mman.h>

#include "../target.h"

enum { CacheBytes = 48 << 20 };

FRAME void fill_cache(volatile char* cache) {
  for (long i = 0; i < CacheBytes; ++i) cache[i] = 1;  // guilty
}

FRAME void steady(void) {
  burn(400);
}

int main(void) {
  char* cache = mmap(NULL, CacheBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (cache == MAP_FAILED) return 1;
  steady();
  usleep(300000);
  fill_cache(cache);
  usleep(300000);
  steady();  // innocent
  return 0;
}
