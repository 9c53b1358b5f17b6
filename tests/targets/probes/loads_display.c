// Loads the library in its argument late. Then each line of input names a function of it to call 20 times, or
// says "reload".
#include <dlfcn.h>
#include <string.h>

#include "../target.h"

int main(int argc, char** argv) {
  meet_test();
  void* library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
  puts("loaded");
  fflush(stdout);
  for (char line[64]; library != NULL && scanf("%63s", line) == 1; fflush(stdout)) {
    if (strcmp(line, "reload") == 0) {
      dlclose(library);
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
