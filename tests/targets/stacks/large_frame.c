// Two callers take turns quickly above a frame that only the longest copy of perf's can hold.
#include "../target.h"

FRAME void leaf(void) {
  churn(100000);
}

FRAME void large_frame(void) {
  volatile char buffer[48 * 1024];
  for (unsigned i = 0; i < sizeof buffer; i += 1024) buffer[i] = 1;
  leaf();
}

FRAME void first_caller(void) {
  large_frame();
}
FRAME void second_caller(void) {
  large_frame();
}

int main(int argc, char** argv) {
  for (const int end = argc > 1 ? atoi(argv[1]) : 600; cpu_ms() < end;) {
    first_caller();
    second_caller();
  }
}
