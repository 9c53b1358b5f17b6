// Uses known amounts of memory, I/O and system calls.
#include <fcntl.h>
#include <sys/mman.h>

#include "../target.h"

enum { Megabyte = 1 << 20, Page = 4096 };

int main(void) {
  static char block[Megabyte];
  const int sink = open("/dev/null", O_WRONLY);
  char* memory = mmap(NULL, 40L * Megabyte, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, 40L * Megabyte, MADV_NOHUGEPAGE);
  meet_test();
  for (long offset = 0; offset < 40L * Megabyte; offset += Page) memory[offset] = 1;
  for (int i = 0; i < 500; ++i) {
    if (write(sink, block, Megabyte) != Megabyte) return 1;
    getppid();
    getppid();
  }
  meet_test();
}
