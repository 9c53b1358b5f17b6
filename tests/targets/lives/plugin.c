// Built twice, with the same layout and different names.
#include "../target.h"

FRAME static void PLUGIN_WORK(void) {
  burn(100);
}

FRAME void plugin_main(void) {
  PLUGIN_WORK();
}
