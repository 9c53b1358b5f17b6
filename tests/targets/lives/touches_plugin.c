// Loads a plugin, touches its file as make might, and goes on running it.
#include <dlfcn.h>
#include <utime.h>

#include "../target.h"

int main(int argc, char** argv) {
  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (library == NULL) return 2;
  for (int round = 0; round < 20; ++round) {
    burn(1);
    if (utime(argv[1], NULL) != 0) return 3;
  }
  for (int call = 0; call < 10; ++call) ((void (*)(void))dlsym(library, "plugin_main"))();
}
