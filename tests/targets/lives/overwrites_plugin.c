// Copies two builds of a plugin by turns into one file, as cp does, and runs each from there.
#include <dlfcn.h>

#include "../target.h"

INLINED void run_build(const char* build, const char* path) {
  static char bytes[1 << 20];
  FILE* from = fopen(build, "r");
  FILE* to = fopen(path, "w");
  fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, from), to);
  fclose(from);
  fclose(to);

  void* library = dlopen(path, RTLD_NOW);
  if (library == NULL) exit(2);
  for (int call = 0; call < 3; ++call) ((void (*)(void))dlsym(library, "plugin_main"))();
  dlclose(library);
}

FRAME void host_first(const char* build, const char* path) {
  run_build(build, path);
}
FRAME void host_second(const char* build, const char* path) {
  run_build(build, path);
}

int main(int argc, char** argv) {
  for (int round = 0; round < 2 && argc == 4; ++round) {
    host_first(argv[1], argv[3]);
    host_second(argv[2], argv[3]);
  }
}
