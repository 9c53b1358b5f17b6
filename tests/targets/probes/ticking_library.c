#include "../target.h"

FRAME void library_tick(void) {
  churn(1);
}

__attribute__((constructor)) static void tick_before_main(void) {
  library_tick();
}
