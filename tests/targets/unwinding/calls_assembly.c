// Calls each function of bare_assembly.S. It keeps frame pointers, which lead past the caller of such code.
#include <string.h>
#include <sys/mman.h>

#include "../target.h"

void pushes(void), uses_rbp_for_data(void), realigns(void), jumps_through_a_register(void),
    calls_a_subroutine(void), frame_in_scratch_register(void), half_described(void), hides_its_frame(void);

FRAME void direct_caller(void (*function)(void)) {
  function();
}

FRAME void outer_caller(void (*function)(void)) {
  for (const double end = cpu_ms() + 80; cpu_ms() < end;) direct_caller(function);
}

// The same as JIT code, which has no binary.
static void (*copy_of(void (*function)(void)))(void) {
  void* copy = mmap(NULL, 64, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memcpy(copy, function, 64);
}

int main(void) {
  outer_caller(copy_of(pushes));
  void (*const functions[])(void) = {pushes,
                                     uses_rbp_for_data,
                                     realigns,
                                     jumps_through_a_register,
                                     calls_a_subroutine,
                                     frame_in_scratch_register,
                                     half_described,
                                     hides_its_frame};
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i) outer_caller(functions[i]);
}
