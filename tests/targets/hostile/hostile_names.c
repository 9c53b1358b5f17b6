// Its thread and its generated code have names that would steer a terminal or break a report.
#include <string.h>
#include <sys/mman.h>

#include "../target.h"

int main(void) {
  prctl(PR_SET_NAME, "a) R \x1b[2J\n\xc3\xb6\"\xff");
  // push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
  static const unsigned char body[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
  void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, body, sizeof body);

  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "w");
  fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof body,
          "evil;\x1b]0;title\a %s%n {} \"\\ ##id \xfe 7");
  fclose(map);
  while (cpu_ms() < 300) ((void (*)(long))code)(30000000);
}
