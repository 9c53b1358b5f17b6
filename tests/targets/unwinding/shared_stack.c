// Runs on a stack in shared memory, below a buffer that it never writes. It exits with 1 if a page of that
// buffer has been allocated all the same.
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "../target.h"

enum { BufferBytes = 24 * 1024, StackBytes = 1 << 18 };

static uintptr_t middle_of_buffer;

FRAME void leaf(void) {
  burn(400);
}

FRAME void with_buffer(void) {
  char buffer[BufferBytes];
  middle_of_buffer = (uintptr_t)buffer + BufferBytes / 2;
  leaf();
  __asm__ volatile("" : : "r"(buffer));
}

int main(void) {
  char* stack = mmap(NULL, StackBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  static ucontext_t scheduler;
  static ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = StackBytes};
  fiber.uc_link = &scheduler;
  makecontext(&fiber, with_buffer, 0);
  swapcontext(&scheduler, &fiber);

  const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
  unsigned char is_resident = 0;
  if (mincore(stack + (middle_of_buffer - (uintptr_t)stack) / page * page, 1, &is_resident) != 0) return 2;
  return is_resident & 1;
}
