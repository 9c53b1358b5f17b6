// Needs little address space, and exits with 0 if it can lock all of it.

#include <stdlib.h>
#include <sys/mman.h>

int main(void) {
  const int result = mlockall(MCL_CURRENT);
  void* volatile block = malloc(100000);
  free(block);
  return result != 0;
}
