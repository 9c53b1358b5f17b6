// Loads two plugins by turns, so that they take the same address. Exits with 0 if they did.
#include <dlfcn.h>

#include "../target.h"

static void* addresses[2];

INLINED void run_plugin(const char* path, int which) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == NULL) exit(2);
  addresses[which] = dlsym(library, "plugin_main");
  if (getenv("WAIT_WHILE_LOADED") != NULL) meet_test();
  ((void (*)(void))addresses[which])();
  dlclose(library);
}

FRAME void host_first(const char* path) {
  run_plugin(path, 0);
}
FRAME void host_second(const char* path) {
  run_plugin(path, 1);
}

int main(int argc, char** argv) {
  if (argc == 2) host_first(argv[1]);
  for (int round = 0; round < 3 && argc == 3; ++round) {
    host_first(argv[1]);
    host_second(argv[2]);
  }
  return argc == 3 && addresses[0] != addresses[1];
}
