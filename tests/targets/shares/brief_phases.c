// Works for 40 ms at each depth of a recursion, from 1 to 15.
#include "../target.h"

FRAME void work(void) {
  burn(40);
}

FRAME void phase(int left) {  // NOLINT(misc-no-recursion): it gives each phase a stack of its own
  work();
  if (left > 1) phase(left - 1);
  churn(1);
}

int main(void) {
  phase(15);
}
