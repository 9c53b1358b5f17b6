// Generates ten functions at one address, one after the other, and runs each for the same time from a caller
// that says which it is. It lists them in a perf map, or with a folder, in a jitdump that it writes only at
// exit.
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "../target.h"

static FILE* listings;
static unsigned char* code;

static void start_jitdump(const char* folder) {
  char path[4096];
  snprintf(path, sizeof path, "%s/jit-%d.dump", folder, getpid());
  listings = fopen(path, "w+");
  if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(listings), 0) == MAP_FAILED) _exit(1);
  const uint32_t header[10] = {0x4A695444, 1, sizeof header, 62, 0, (uint32_t)getpid()};
  fwrite(header, sizeof header, 1, listings);
}

static void generate(int number, int is_dumped) {
  // push %rbp; mov %rsp,%rbp; call *%rdi; mov $number,%al; pop %rbp; ret
  const unsigned char body[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0xb0, (unsigned char)number, 0x5d, 0xc3};
  memcpy(code, body, sizeof body);
  char name[16] = {0};
  snprintf(name, sizeof name, "%s%d", number % 2 == 0 ? "even" : "odd", number % 10);
  if (!is_dumped) {
    fprintf(listings, "%lx %zx %s\n", (unsigned long)code, sizeof body, name);
    fflush(listings);
    return;
  }
  uint64_t load[7] = {0,     (uint64_t)(wall_ms() * 1e6), 0, (uintptr_t)code, (uintptr_t)code, sizeof body,
                      number};
  load[0] = (sizeof load + sizeof name + sizeof body) << 32;
  fwrite(load, sizeof load, 1, listings);
  fwrite(name, sizeof name, 1, listings);
  fwrite(body, sizeof body, 1, listings);
}

FRAME void leaf(void) {
  burn(100);
}

FRAME void calls_even(void) {
  ((void (*)(void (*)(void)))code)(leaf);
}
FRAME void calls_odd(void) {
  ((void (*)(void (*)(void)))code)(leaf);
}

int main(int argc, char** argv) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (argc > 1) {
    start_jitdump(argv[1]);
  } else {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    listings = fopen(path, "w");
  }
  for (int number = 0; number < 10; ++number) {
    generate(number, argc > 1);
    (number % 2 == 0 ? calls_even : calls_odd)();
  }
}
