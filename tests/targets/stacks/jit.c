// Calls through generated code that keeps a frame pointer. It names that code in a perf map file.
#include <string.h>
#include <sys/mman.h>

#include "../target.h"

FRAME void leaf(void) {
  burn(600);
}

FRAME void enters_jit(void* code) {
  ((void (*)(void (*)(void)))code)(leaf);
}

int main(void) {
  // push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret
  static const unsigned char body[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
  void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, body, sizeof body);
  mprotect(code, 4096, PROT_READ | PROT_EXEC);

  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "w");
  fprintf(map, "%lx %zx generated\n", (unsigned long)code, sizeof body);
  fclose(map);
  enters_jit(code);
}
