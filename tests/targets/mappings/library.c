// Needs no relocation, so that it also runs where a program has mapped it by hand.
#include "../target.h"

FRAME static void library_leaf(void) {
  churn(1000000);
}

FRAME void library_entry(void) {
  library_leaf();
}
