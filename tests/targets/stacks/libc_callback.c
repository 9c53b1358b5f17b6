#include "../target.h"

FRAME int leaf(const void* left, const void* right) {
  churn(20000);
  return *(const int*)left - *(const int*)right;
}

FRAME void sort_through_libc(void) {
  int numbers[200];
  while (cpu_ms() < 600) {
    for (int i = 0; i < 200; ++i) numbers[i] = i * 7919 % 211;
    qsort(numbers, 200, sizeof numbers[0], leaf);
  }
}

int main(void) {
  sort_through_libc();
}
