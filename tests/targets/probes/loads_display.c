// Loads the library in its argument late; without one, it uses itself. Then each line of input names a
// function of it to call 20 times, or says "reload", or "move" to reload it at another address.
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

#include "../target.h"

int main(int argc, char** argv) {
  meet_test();
  void* library = dlopen(argc > 1 ? argv[1] : NULL, RTLD_NOW);
  puts("loaded");
  fflush(stdout);
  for (char line[64]; library != NULL && scanf("%63s", line) == 1; fflush(stdout)) {
    if (strcmp(line, "reload") == 0 || strcmp(line, "move") == 0) {
      const unsigned long code = (unsigned long)dlsym(library, "glXSwapBuffers");
      dlclose(library);
      if (line[0] == 'm' &&
          mmap((void*)(code & ~4095UL), 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        return 1;
      library = dlopen(argv[1], RTLD_NOW);
    } else {
      void (*swap)(void*, int) = dlsym(library, line);
      for (int i = 0; i < 20; ++i) {
        swap(NULL, 7);
        usleep(3000);
      }
    }
    puts("done");
  }
  return library == NULL;
}
