// Ten calls in all, with that of the library's constructor, and an exit at once.
#include <stdio.h>

void library_tick(void);

int main(void) {
  for (int i = 0; i < 9; ++i) library_tick();
  puts("done");
  return 0;
}
